# Moves HEAD onto the commit that holds the uncommitted work, so that the next session adds to the branch.
set -eu
folder=$1 head=$2 tip=$3
cd "$folder"
for operation in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD; do
  if git rev-parse --quiet --verify "$operation" >/dev/null; then exit 0; fi
done
if [ -e .git/rebase-merge ] || [ -e .git/rebase-apply ]; then exit 0; fi
[ "$(git rev-parse --quiet --verify HEAD)" = "$head" ] || exit 0
git -c core.hooksPath=/dev/null reset --quiet "$tip" --
