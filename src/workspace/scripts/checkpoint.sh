# "save" notes a repository's files, index and HEAD; "restore" puts them back. Ignored files are left alone.
# "recover" is a restore that may find nothing saved.
set -eu
action=$1 folder=$2
git() { command git -c core.hooksPath=/dev/null -c core.safecrlf=false -c advice.addEmbeddedRepo=false "$@"; }

[ "$action" != recover ] || [ -s "$folder/.git/patchlab-checkpoint/tree" ] || exit 0
cd "$folder"
[ -e .git ] || git init --quiet
saved=$PWD/.git/patchlab-checkpoint

if [ "$action" = save ]; then
  rm -rf "$saved"
  mkdir "$saved"
  git symbolic-ref --quiet HEAD | sed 's/^/ref: /' >"$saved/HEAD"
  git rev-parse --quiet --verify HEAD >"$saved/commit" || true
  if [ -e .git/index ]; then
    cp -p .git/index "$saved/index"
    cp -p .git/index "$saved/files"
  fi
  export GIT_INDEX_FILE="$saved/files"
  # Exit code 1 means that some files were skipped.
  git add --all --ignore-errors || [ $? -eq 1 ]
  # A tree has no empty folders.
  # shellcheck disable=SC2016 # The inner shell expands $top.
  git ls-files -z --others --exclude-standard --directory |
    xargs -0 sh -c 'for top; do find "./$top" -type d -empty -print0; done; true' sh >"$saved/folders"
  git write-tree >"$saved/tree"
else
  # Left behind, it would stand in for all later work.
  trap 'rm -rf "$saved"' EXIT
  export GIT_INDEX_FILE="$saved/files"
  git read-tree -u --reset "$(cat "$saved/tree")"
  git clean -dfq
  xargs -0 mkdir -p . <"$saved/folders"
  branch=$(sed -n 's/^ref: //p' "$saved/HEAD")
  [ -z "$branch" ] || git symbolic-ref HEAD "$branch"
  [ ! -s "$saved/commit" ] || git update-ref --no-deref "${branch:-HEAD}" "$(cat "$saved/commit")"
  [ ! -e "$saved/index" ] || mv "$saved/index" .git/index
fi
