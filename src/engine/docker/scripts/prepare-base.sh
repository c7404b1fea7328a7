# Adds to a base image what a sandbox needs and it lacks.
set -eu
user=$1 home=$2 extent=$3
shift 3

missing=${*:+ $*}
if [ "$extent" = prebuilt ]; then
  if ! command -v git >/dev/null || ! id "$user" >/dev/null 2>&1; then
    echo "A prebuilt base must already have git and the user $user" >&2
    exit 1
  fi
else
  command -v git >/dev/null || missing="$missing git"
  command -v rg >/dev/null || missing="$missing ripgrep"
  command -v tar >/dev/null || missing="$missing tar"
  [ -s /etc/ssl/certs/ca-certificates.crt ] || missing="$missing ca-certificates"
  # Bun-built programs need the C++ runtime, which Alpine leaves out.
  [ ! -e /etc/alpine-release ] || [ -e /usr/lib/libstdc++.so.6 ] || missing="$missing libstdc++"
fi

# The host's own authorities, trusted before anything is downloaded. The folder keeps them when the store is rebuilt.
own=/opt/patchlab/own-certificates store=/etc/ssl/certs/ca-certificates.crt
if [ -s "$own" ]; then
  mkdir -p /usr/local/share/ca-certificates "${store%/*}"
  awk '/BEGIN CERT/ { close(file); file = "/usr/local/share/ca-certificates/patchlab-" ++count ".crt" } { print >file }' "$own"
  update-ca-certificates >/dev/null 2>&1 || cat "$own" >>"$store"
fi

# A failed update is no verdict: one dead source is common, and the packages may come from another.
install_with_apt() {
  log=/tmp/patchlab-apt.log
  apt-get update >"$log" 2>&1 || true
  if DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@" >>"$log" 2>&1; then
    rm -rf "$log" /var/lib/apt/lists/*
    return
  fi
  grep -E '^(Err|E|W):' "$log" | tail -n 8 >&2
  # shellcheck disable=SC1091
  . /etc/os-release
  # The release's own list is gone, or the packages that it lists are.
  if grep -Eq "^E: (.* ${VERSION_CODENAME:-}[a-z-]* Release' (does not|no longer)|Release file .* is expired|Failed to fetch .*\.deb +404)" "$log"; then
    echo "$PRETTY_NAME gets no more packages: it seems to have reached its end of life. Choose a newer base with --image" >&2
  fi
  return 1
}

# shellcheck disable=SC2086
if [ -z "$missing" ]; then
  :
elif command -v apt-get >/dev/null; then
  install_with_apt $missing
elif command -v apk >/dev/null; then
  apk add --no-cache $missing
else
  echo "The base image lacks$missing, and has neither apt-get nor apk to install them" >&2
  exit 1
fi

# Written by hand because bases differ in their tools for adding users.
if ! id "$user" >/dev/null 2>&1; then
  number=1000
  while cut -d: -f3 /etc/passwd /etc/group | grep -qx "$number"; do number=$((number + 1)); done
  echo "$user:x:$number:$number::$home:$(command -v bash || command -v sh)" >>/etc/passwd
  echo "$user:x:$number:" >>/etc/group
fi
mkdir -p "$home"
chown "$user:" "$home"

# /etc/profile gives a login shell a PATH of its own, without the image's toolchains.
mkdir -p /etc/profile.d
# shellcheck disable=SC2016
echo 'export PATH="${PATCHLAB_PATH:-$PATH}"' >/etc/profile.d/00-patchlab-path.sh
