#!/bin/sh
# The action's first step: puts patchlab on the job's PATH.
set -eu
cd "$GITHUB_ACTION_PATH"
folder=$RUNNER_TEMP/patchlab-bin

if [ -n "$PATCHLAB_RELEASE_URL" ]; then
  PATH=$folder:$PATH PATCHLAB_INSTALL_DIR=$folder sh scripts/install.sh
elif [ -n "$PATCHLAB_VERSION" ]; then
  echo "error: The input version needs release-url. Without both, the action's own ref chooses the version" >&2
  exit 2
else
  sh scripts/bun.sh scripts/build.ts
  folder=$PWD/dist
fi
printf '%s\n' "$folder" >>"$GITHUB_PATH"
