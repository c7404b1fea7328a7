#!/bin/sh
# Runs the project's pinned Bun, installing the dependencies first when the lockfile has changed.
set -eu
cd "$(dirname "$0")/.."

if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
  echo "Installing dependencies" >&2
  if command -v npm >/dev/null; then sh scripts/npm/local.sh . ci --include=dev >&2; else bun install --no-save >&2; fi
  cp package-lock.json node_modules/.installed-lock.json
fi

PATH="$PWD/node_modules/.bin:$PATH"
exec bun --no-env-file "$@"
