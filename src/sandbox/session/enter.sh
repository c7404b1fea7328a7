# Runs a command in a folder, with the sandbox's variables.
folder=$1
shift
# shellcheck disable=SC1091
[ ! -r "$HOME/.patchlab/environment" ] || . "$HOME/.patchlab/environment"
# The engine may have given the container a web proxy, which knows neither the host nor our loopback.
export NO_PROXY="${NO_PROXY:+$NO_PROXY,}host.patchlab.internal,localhost,127.0.0.1"
export no_proxy="$NO_PROXY"
if [ ! -e "/usr/share/zoneinfo/${TZ-}" ] && [ -e "$HOME/.patchlab/localtime" ]; then export TZ=":$HOME/.patchlab/localtime"; fi
command -p mkdir -p "$folder" && cd "$folder" && exec "$@"
