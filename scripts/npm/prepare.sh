#!/bin/sh
# npm runs this before it packs the project, also when installing from git. Writes the bundle that launcher.sh runs.
set -eu

bundle() { "$@" build src/main.ts --target=bun --minify --outfile=dist/patchlab.js >/dev/null; }
# bun.sh installs the dependencies, which runs this script again.
if [ -x node_modules/.bin/bun ]; then bundle node_modules/.bin/bun; else bundle sh scripts/bun.sh; fi

# For `npm install -g GIT-URL`, npm swaps the destination for a link to its temporary clone by mistake, unpacks the
# package through that link, and then deletes the clone. Its last run of this script comes just before unpacking.
# It unpacks `dependencies` during the swap and loses them, which is why package.json must have none.
destination=${npm_config_global_prefix:-}/lib/node_modules/patchlab
case $PWD in */_cacache/tmp/git-clone*)
  if [ -z "${_PACOTE_NO_PREPARE_:-}" ] && [ -L "$destination" ] && [ "$(readlink -f "$destination")" = "$(pwd -P)" ]; then
    rm "$destination"
    mkdir "$destination"
  fi
  ;;
esac
