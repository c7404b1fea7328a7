#!/bin/sh
# Runs shellcheck on the shell scripts, and actionlint on the workflows, the action and the recipe in the docs.
set -eu
cd "$(dirname "$0")/.."

shellcheck=0.11.0 actionlint=1.7.12
linters=${PATCHLAB_TEST_CACHE:-$HOME/.cache/patchlab-test}/linters-$shellcheck-$actionlint
if [ ! -e "$linters/.complete" ]; then
  rm -rf "$linters"
  micromamba create --yes --quiet --prefix "$linters" --override-channels --channel conda-forge \
    "shellcheck=$shellcheck" "actionlint=$actionlint"
  touch "$linters/.complete"
fi
PATH=$linters/bin:$PATH

# Those under src/ are embedded in the binary and have no shebang.
git ls-files -z '*.sh' | xargs -0 shellcheck --shell=sh
git ls-files -z '*.bash' .ci/run | xargs -0 shellcheck --shell=bash
actionlint
# Pointing the recipe at this checkout has its inputs and outputs checked against action.yml.
awk '/^```/ { inside = /yaml/; next } inside' docs/ci.md | sed 's|uses: OWNER/patchlab@.*|uses: ./|' |
  actionlint -stdin-filename .github/workflows/ci.yml -
