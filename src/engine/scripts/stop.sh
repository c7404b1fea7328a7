# Ends the processes that carry a mark in their environment, and all below them: politely, and after two seconds by
# force. With "orphans" as its second argument, also those that have lost their parent. Succeeds only if none is left.
set -eu
mark=$1 reach=${2-}
found=' '

# A process that was found once is remembered, since it may have no mark and its parent may be gone.
add() { case $found in *" $1 "*) ;; *) found="$found$1 " ;; esac }

# Sets $living. grep fails for a process that has just ended, and the shell exits if it cannot fork.
look() {
  marked=$(grep -ls "PATCHLAB_RUN=$mark" /proc/[0-9]*/environ || true)
  for path in $marked; do
    path=${path#/proc/}
    add "${path%/*}"
  done
  # Lines of the form /proc/PID/status:PPid: PARENT, in the order of their ids.
  family=$(grep -s '^PPid:' /proc/[0-9]*/status | sort -t/ -k3,3n)
  [ -n "$family" ]
  living='' keeper=''
  # shellcheck disable=SC2086
  set -- $family
  while [ $# -gt 1 ]; do
    id=${1#/proc/} parent=$2
    id=${id%/*}
    shift 2
    if [ "$parent" = 1 ]; then
      # The first child of init keeps the container running.
      if [ -z "$keeper" ]; then keeper=$id; elif [ "$reach" = orphans ]; then add "$id"; fi
    fi
    case $found in *" $parent "*) add "$id" ;; esac
    case $found in *" $id "*) living="$living $id" ;; esac
  done
}

for signal in TERM 0 0 0 0 0 0 0 0 0 KILL KILL KILL; do
  look
  [ -n "$living" ] || exit 0
  # shellcheck disable=SC2086
  kill "-$signal" $living 2>/dev/null || true
  sleep 0.2
done
exit 1
