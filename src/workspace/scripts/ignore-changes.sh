# Keeps what has been written so far from counting as the agent's work: new files are ignored,
# and with "all", tracked ones are put back.
set -eu
cd "$1"
git() { command git -c core.hooksPath=/dev/null -c core.logAllRefUpdates=false -c core.quotePath=false "$@"; }

if [ "$2" = all ]; then
  git reset --quiet refs/patchlab/baseline --
  git diff --name-only
  git reset --quiet --hard
fi
# File by file where possible, so that what the agent adds to the same folders still counts.
grouping=
[ "$(git ls-files --others --exclude-standard | wc -l)" -le 1000 ] || grouping=--directory
# Their hashes let a collection tell which of them the agent has changed.
git ls-files -z --others --exclude-standard $grouping |
  env GIT_INDEX_FILE=.git/info/not-work-index git update-index -z --add --info-only --stdin 2>/dev/null
new=$(git ls-files -z --others --exclude-standard $grouping | tr '\n\0' '?\n' | sed 's/[][\\* ]/\\&/g; s|^|/|')
printf '%s\n' "$new" | tee -a .git/info/not-work >>.git/info/exclude
