# Runs a program of patchlab's own.
# The repository chooses the container's variables, and the agent can write to the first folder on PATH.
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH
exec env -i PATH="$PATH" HOME="$HOME" USER="${USER-}" LANG=C.UTF-8 "$@"
