# Prints a tar of the shared libraries that the files under some folders need from the rest of the system.
# The C library is left out: it belongs to the system that they will run on.
set -eu
cd "$(mktemp -d)"
mkdir -m 755 libraries
find "$@" -type f \( -perm -100 -o -name '*.so' \) -exec ldd {} + 2>/dev/null |
  awk '$2 == "=>" && $3 ~ /^(\/usr)?\/lib/ && $1 !~ /^(ld-|lib(c|m|dl|rt|util|pthread|resolv)\.so)/ { print $3 }' |
  sort -u | xargs -r cp -L -t libraries
tar -cf - libraries
