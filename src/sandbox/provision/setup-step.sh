# Runs one set-up command, and prints its last lines. Through a file, so that a server which it leaves running
# cannot hold our pipe open.
log=$(mktemp)
CI=true sh -ec "$1" >"$log" 2>&1 </dev/null
status=$?
tail -n 15 "$log" | tail -c 100000
rm -f "$log"
exit "$status"
