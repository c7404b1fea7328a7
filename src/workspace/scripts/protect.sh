# The steps of putting the protected files back. They use a repository of their own, as the agent can change its one.
#   list    prints the files that the rules on stdin do not ignore
#   remove  removes the files named on stdin
#   write   takes a pack, and writes the second tree's files by the attributes in the first
set -eu
folder=$1 object_format=$2 action=$3
cd "$folder"
[ "$action" != remove ] || exec xargs -0 rm -f --

own=$(mktemp -d)
trap 'rm -rf "$own"' EXIT
git() {
  env -i PATH="$PATH" LC_ALL=C HOME="$own" GIT_CONFIG_NOSYSTEM=1 GIT_ATTR_NOSYSTEM=1 GIT_DIR="$own/git" git "$@"
}
git init --quiet --template= --object-format="$object_format"

if [ "$action" = list ]; then
  cat >"$own/rules"
  git --work-tree=. ls-files -z --others --exclude-from="$own/rules" >"$own/files"
  cat "$own/files"
  # git names a nested repository, with a slash, and none of its files.
  # shellcheck disable=SC2016 # The inner shell expands $path.
  xargs -0 sh -ec 'for path; do
    case $path in */) find "./${path%/}" -name .git -prune -o ! -type d -print0 ;; esac
  done' sh <"$own/files"
else
  git index-pack --stdin >/dev/null
  mkdir "$own/attributes"
  cd "$own/attributes"
  git --work-tree=. read-tree -u --reset "$4"
  git read-tree "$5"
  git --work-tree=. checkout-index --all --force --prefix="$folder/"
fi
