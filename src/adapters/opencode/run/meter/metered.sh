# Installs the meter plugin and runs a command, with the plugin's readings on stderr.
# They go through a named pipe, because OpenCode 2 loads plugins in a child that does not share our stderr.
plugin=$HOME/$1
command -p mkdir -p "${plugin%/*}" && printf '%s' "$2" >"$plugin" || exit
export PATCHLAB_TERMS="$3" PATCHLAB_METER="$HOME/.patchlab/meter"
shift 3
command -p rm -f "$PATCHLAB_METER" && command -p mkfifo "$PATCHLAB_METER" || exit

# Open for writing too, so that it outlasts each writer. The empty line ends it, whoever still holds the pipe.
while IFS= read -r line && [ -n "$line" ]; do printf '%s\n' "$line"; done <>"$PATCHLAB_METER" >&2 &
exec 9>"$PATCHLAB_METER"
"$@" 9>&-
status=$?
echo >&9
wait
command -p rm -f "$PATCHLAB_METER"
exit "$status"
