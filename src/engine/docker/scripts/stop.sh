# Ends the processes that carry a mark in their environment: politely, and after two seconds by force.
marked() { grep -ls "PATCHLAB_RUN=$1" /proc/[0-9]*/environ | cut -d/ -f3; }
for signal in TERM 0 0 0 0 0 0 0 0 0 KILL KILL; do
  processes=$(marked "$1")
  [ -n "$processes" ] || exit 0
  # shellcheck disable=SC2086
  kill "-$signal" $processes 2>/dev/null
  sleep 0.2
done
