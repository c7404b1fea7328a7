# Points a name at loopback. Only built-ins, because this runs as root in a container that the agent has had.
others=$(while IFS= read -r line; do
  case $line in *"$1"*) ;; *) printf '%s\n' "$line" ;; esac
done </etc/hosts)
printf '%s\n127.0.0.1\t%s\n' "$others" "$1" >/etc/hosts
