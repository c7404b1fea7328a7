#!/bin/sh
# Stands in for ssh when docker calls it, so that all calls share one connection.
set -eu
# A ProxyCommand, or a wrapper of the user's, must find their ssh and not this.
PATH=${PATH#"${0%/*}":}

settings=$("$PATCHLAB_SSH" -G "$@" 2>/dev/null </dev/null) || exec "$PATCHLAB_SSH" "$@"
has() { printf '%s\n' "$settings" | grep -q "^$1"; }

# The user's config has decided about sharing.
if has 'controlpath '; then exec "$PATCHLAB_SSH" "$@"; fi
# Without this, a connection that died while the machine slept would hang every later command.
if has 'serveraliveinterval 0$'; then set -- -o ServerAliveInterval=15 "$@"; fi
exec "$PATCHLAB_SSH" -o ControlMaster=auto -o "ControlPath=$PATCHLAB_SSH_SOCKET" -o ControlPersist=60 "$@"
