# Makes a repository from the pack on stdin, and checks it out.
set -eu
folder=$1 object_format=$2 branch=$3 baseline=$4 tip=$5 shallow=$6 name=$7 email=$8 ignore_rules=$9
shift 9

mkdir -p "$folder"
cd "$folder"
git init --quiet --template= --object-format="$object_format" --initial-branch="$branch"
git config user.name "$name"
git config user.email "$email"
mkdir -p .git/info
printf '%s\n' "$ignore_rules" >.git/info/exclude
# The host's filters, LFS among them, are applied on the host.
echo '* -filter' >.git/info/attributes
[ -z "$shallow" ] || printf '%s\n' "$shallow" >.git/shallow

git index-pack --stdin >/dev/null
printf 'create refs/patchlab/baseline %s\ncreate HEAD %s\n' "$baseline" "$tip" | git update-ref --stdin
git -c checkout.workers=0 read-tree -u --reset HEAD
mkdir -p -- "$@"
