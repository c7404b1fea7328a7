#!/bin/sh
# The action's second step. patchlab itself writes the outputs and the step summary.
set -eu

report=$(mktemp -d "$RUNNER_TEMP/patchlab.XXXXXX")/report.json
set -- "--prompt=-" "--verify=$INPUT_VERIFY" "--report=$report" ${INPUT_MODEL:+"--model=$INPUT_MODEL"}
while read -r argument; do
  [ -z "$argument" ] || set -- "$@" "$argument"
done <<END
$INPUT_ARGS
END

# The runner obeys lines of the log such as ::set-output, and the agent writes to the log.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
trap 'printf "\n::%s::\n" "$token"' EXIT
printf %s "$INPUT_PROMPT" | patchlab create "$@" -- "${INPUT_SOURCE:-.}" 2>&1
