# Writes a tar that has the file or folder $1 at the absolute path $2. It is empty if there is none.
# The folders above $2 are not in it, since unpacking them would change their owners.
set -eu
if [ ! -e "$1" ]; then exec head -c 1024 /dev/zero; fi
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
mkdir -p "$root$(dirname "$2")"
cp -RH "$1" "$root$2"
chmod -R a+rX "$root"
tar -cf - -C "$root" ".$2"
