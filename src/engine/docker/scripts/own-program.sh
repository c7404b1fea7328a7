# Runs a program of patchlab's own. The repository chooses the container's variables, and the agent can write to the
# folder that is first on its PATH, so neither has a say here.
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH
exec env -i PATH="$PATH" HOME="$HOME" USER="${USER-}" LANG=C.UTF-8 "$@"
