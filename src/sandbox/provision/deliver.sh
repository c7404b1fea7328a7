# Unpacks the tar on stdin in the home folder, after removing the folders that it replaces.
set -eu
umask 077
cd
rm -rf -- "$@"
tar -xf -
xargs -0 -r chmod u+x -- <.patchlab/executables
