#!/bin/sh
# Gives the installed package its Bun. That cannot be a dependency: installing from git loses those (see prepare.sh).
set -eu
cd "$(dirname "$0")/../.."

if [ ! -w dist ]; then
  echo "error: patchlab has yet to download Bun, and cannot write to $PWD" >&2
  echo "  Run patchlab --version once as that folder's owner" >&2
  exit 1
fi
version=$(node -p 'require("./package.json").devDependencies.bun')
scratch=$(mktemp -d "$PWD/dist/download.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

echo "Downloading Bun $version for patchlab (once)"
sh scripts/npm/local.sh "$scratch" install --ignore-scripts "bun@$version" >/dev/null
# Some versions of npm bring the builds for both glibc and musl.
for bun in "$scratch"/node_modules/@oven/*/bin/bun; do
  if "$bun" --version >/dev/null 2>&1; then
    mv -f "$bun" dist/bun
    exit
  fi
done
echo "error: Bun $version does not run on this machine" >&2
exit 1
