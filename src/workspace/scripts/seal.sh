# Moves HEAD onto the commit that holds the uncommitted work, so that the next session adds to the branch.
set -eu
folder=$1 head=$2 tip=$3
cd "$folder"
for operation in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply; do
  [ ! -e ".git/$operation" ] || exit 0
done
[ "$(git rev-parse --quiet --verify HEAD)" = "$head" ] || exit 0
git -c core.hooksPath=/dev/null reset --quiet "$tip" --
