# Runs a program, and stays as its parent.
# The program can drop the mark from its environment, but this shell keeps it.
# Signals are for the program, and the shell's own word on how it ended is hidden.
trap : HUP INT QUIT TERM
exec 3>&2 2>/dev/null
(exec "$@" 2>&3 3>&-)
exit $?
