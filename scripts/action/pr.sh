#!/bin/sh
# The action's last step, and the only one that has the token.
set -eu
[ -n "$GH_TOKEN" ] || exit 0

# The runner obeys lines of the log such as ::set-output, and the agent names the files that are listed there.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
trap 'printf "\n::%s::\n" "$token"' EXIT
{ address=$(patchlab pr "$SANDBOX_ID" ${INPUT_BASE:+"--base=$INPUT_BASE"} 2>&3); } 3>&1
echo "$address"
echo "pull-request=$address" >>"$GITHUB_OUTPUT"
