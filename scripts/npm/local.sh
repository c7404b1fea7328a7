#!/bin/sh
# Usage: local.sh FOLDER ARGUMENT...
# Runs npm on the project in FOLDER, whatever we inherit from an `npm install -g` above us.
set -eu
folder=$1
shift
unset npm_config_allow_scripts
exec npm "$@" --prefix="$folder" --global=false --location=project --loglevel=error
