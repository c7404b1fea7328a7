# Writes a pack of the agent's work to stdout, and "patchlab KEY VALUE" lines about it to stderr.
# The agent may still be running, so its index, HEAD and files stay as they are.
set -eu
folder=$1 message=$2 name=$3 email=$4 date=$5 last_tip=$6
shift 6
export GIT_AUTHOR_DATE="$date" GIT_COMMITTER_DATE="$date"
export LC_ALL=C GIT_AUTHOR_NAME="$name" GIT_AUTHOR_EMAIL="$email" GIT_COMMITTER_NAME="$name" GIT_COMMITTER_EMAIL="$email"
git() {
  command git -c core.hooksPath=/dev/null -c core.safecrlf=false -c advice.addEmbeddedRepo=false \
    -c core.bigFileThreshold=32m "$@"
}

# Those that set-up made, that the agent has changed since, and that are still ignored.
changed_setup_files() (
  env GIT_INDEX_FILE=.git/info/not-work-index git ls-files -z --modified | git check-ignore -z --stdin | tr '\0' '\n' |
    while IFS= read -r file; do [ ! -e "$file" ] || printf 'patchlab generated %s\n' "$file"; done
)

# Those that are not in the work, and not as the sandbox was given them.
refs_aside() (
  given=$(git cat-file blob refs/patchlab/given 2>/dev/null) || true
  unmerged=$(git for-each-ref --no-merged="$tip" --format='%(refname) %(objectname)' refs/heads refs/tags refs/stash)
  printf '%s\n' "$unmerged" "$given" "$given" | sort | uniq -u | sed -n 's/^\(.*\) .*/patchlab aside \1/p'
)

cd "$folder"
if [ ! -e .git ]; then
  # Files that are left are still work. A workspace that is gone must be restored, not taken for their removal.
  [ -n "$(find . -type d -name '.?*' -prune -o ! -type d -print 2>/dev/null | head -n 1)" ]
  git init --quiet
fi
# The agent's filters could hang, and the host applies the repository's own.
export GIT_CONFIG_COUNT=0
for key in core.fsmonitor $(git config --name-only --get-regexp '^filter\.[^ ]*\.(clean|process|required)$'); do
  export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=$key" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT="
  GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
done
export GIT_INDEX_FILE="$PWD/.git/patchlab-index.$$"
trap 'rm -f "$GIT_INDEX_FILE"' EXIT
[ ! -e .git/index ] || cp -p .git/index "$GIT_INDEX_FILE"

# Exit code 1 means that some files were skipped.
git add --all --ignore-errors || {
  [ $? -eq 1 ]
  git ls-files -z --others --modified --exclude-standard | tr '\n\0' '?\n' | sed 's/^/patchlab skipped /' >&2
}
tree=$(git write-tree)
head=$(git rev-parse --quiet --verify HEAD) || true
# While a check runs, the work is what was saved before it.
if [ -s .git/patchlab-checkpoint/tree ]; then
  tree=$(cat .git/patchlab-checkpoint/tree) head=$(cat .git/patchlab-checkpoint/commit)
fi
tip=$head
if [ "$tree" != "$(git log -1 --no-show-signature --format=%T "$head" 2>/dev/null)" ]; then
  # The same uncommitted work must give the same commit every time.
  tip=$(git for-each-ref --format='%(tree) %(parent) %(objectname)' refs/patchlab/uncommitted)
  if [ "${tip% *}" = "$tree $head" ]; then
    tip=${tip##* }
  else
    tip=$(git commit-tree --no-gpg-sign ${head:+-p "$head"} -m "$message" "$tree")
    git update-ref refs/patchlab/uncommitted "$tip"
  fi
fi

{
  echo "patchlab head $head"
  echo "patchlab tip $tip"
  refs_aside
  [ ! -d .git/worktrees ] || git worktree list --porcelain | sed -n '2,$s/^worktree /patchlab worktree /p'
  [ ! -e .git/info/not-work-index ] || changed_setup_files
} >&2
{
  [ "$tip" = "$last_tip" ] || echo "$tip"
  for known; do
    if git cat-file -e "$known" 2>/dev/null; then echo "^$known"; fi
  done
} | git pack-objects --revs --stdout --quiet --delta-base-offset
