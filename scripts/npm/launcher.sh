#!/bin/sh
# The `patchlab` that npm installs: the bundle, on a Bun of its own.
set -eu
package=$(readlink -f "$0")
package=${package%/scripts/npm/launcher.sh}

# It is missing when npm ran no install scripts.
[ -x "$package/dist/bun" ] || sh "$package/scripts/npm/fetch-bun.sh" </dev/null >&2
# patchlab runs inside repositories that it does not trust.
exec "$package/dist/bun" --no-env-file --config=/dev/null "$package/dist/patchlab.js" "$@"
