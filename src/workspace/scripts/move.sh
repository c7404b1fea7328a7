# Takes a checkout in which the agent has worked from one commit to another. On stdin is a pack.
# It touches only the files that differ between the two, whatever state they are in, so it can be run again.
set -eu
export LC_ALL=C
folder=$1 known=$2 from=$3 tip=$4 baseline=$5 shallow=$6 refs=$7 ignore_rules=$8
shift 8
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor= -c checkout.workers=0 "$@"; }
list_refs() { git for-each-ref --format='%(refname) %(objectname)' "$@" refs/heads refs/tags refs/remotes; }

cd "$folder"
# The pack builds on these.
for commit in $known; do git cat-file -e "$commit"; done
# What a killed git has left, and a merge or rebase that the agent has not finished.
rm -f .git/*.lock .git/MERGE_HEAD .git/MERGE_MSG .git/CHERRY_PICK_HEAD .git/REVERT_HEAD
rm -rf .git/rebase-merge .git/rebase-apply .git/sequencer
find .git/refs -name '*.lock' -exec rm -f {} +

[ -z "$shallow" ] || printf '%s\n' "$shallow" >.git/shallow
git index-pack --stdin >/dev/null
git diff-index --cached --quiet --ignore-submodules=none "$from" 2>/dev/null || git read-tree --reset "$from"
git read-tree --reset -u "$from" "$tip"
mkdir -p -- .git/info "$@"
printf '%s\n' "$ignore_rules" >>.git/info/exclude

# A collection takes any other ref for work that only the container has. Such a ref stays where it is.
wanted=$([ -z "$refs" ] || git cat-file blob "$refs")
settled=$(
  git cat-file blob refs/patchlab/given 2>/dev/null || true
  list_refs --merged=HEAD 2>/dev/null || true
)
given=$(printf '%s\n' "$wanted" "$settled" | sort -u | git hash-object -w --stdin)
git update-ref refs/patchlab/given "$given"
had=$(list_refs)
aside=$(printf '%s\n' "$had" "$settled" "$settled" | sort | uniq -u | cut -d ' ' -f 1)
printf '%s\n' "$wanted" "$had" "$had" | sort | uniq -u | while read -r name object; do
  # The name of a branch of the agent's may stand in the way.
  printf '%s\n' "$aside" | grep -qxF -e "$name" || git update-ref "$name" "$object" || true
done
git update-ref refs/patchlab/baseline "$baseline"
git update-ref -m patchlab HEAD "$tip"
