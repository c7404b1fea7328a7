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

# shellcheck disable=SC2086
if [ -z "$missing" ]; then
  :
elif command -v apt-get >/dev/null; then
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $missing
  rm -rf /var/lib/apt/lists/*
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
