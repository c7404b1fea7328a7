# Brings a folder to a commit. It may be new, or hold an earlier checkout of ours. On stdin are a pack, then its index.
set -eu
export LC_ALL=C
pack=.git/objects/pack/$1 pack_bytes=$2
shift 2
folder=$1 object_format=$2 branch=$3 baseline=$4 tip=$5 shallow=$6 refs=$7
shift 7
name=$1 email=$2 ignore_rules=$3
shift 3
git() { command git -c core.hooksPath=/dev/null -c core.logAllRefUpdates=false -c checkout.workers=0 "$@"; }

mkdir -p "$folder"
cd "$folder"
earlier=
if [ -d .git ]; then
  earlier=$(git rev-parse HEAD)
else
  git init --quiet --template= --object-format="$object_format"
  mkdir -p .git/info
  # The host's filters, LFS among them, are applied on the host.
  echo '* -filter' >.git/info/attributes
  : >.git/info/not-work
fi
git config user.name "$name"
git config user.email "$email"
# After a commit, git would repack in the background, and may remove a folder that the next command is writing to.
git config maintenance.auto false
printf '%s\n' "$ignore_rules" | cat - .git/info/not-work >.git/info/exclude
rm -f .git/shallow
[ -z "$shallow" ] || printf '%s\n' "$shallow" >.git/shallow

# Some versions of head read past their count, so the two are parted on disk. dd cuts a file where it seeks.
mkdir -p .git/objects/pack
cat >"$pack.incoming"
tail -c "+$((pack_bytes + 1))" "$pack.incoming" >"$pack.incoming-index"
dd if=/dev/null of="$pack.incoming" bs=1 seek="$pack_bytes" 2>/dev/null
mv -f "$pack.incoming" "$pack.pack"
mv -f "$pack.incoming-index" "$pack.idx"

# Going from the earlier commit touches only the files that differ.
{ [ -n "$earlier" ] && git read-tree -m -u "$earlier" "$tip" 2>/dev/null; } || git read-tree -u --reset "$tip"

had=$([ -z "$earlier" ] || git for-each-ref --format='%(refname) %(objectname)')
wanted=$(
  printf 'refs/patchlab/baseline %s\nrefs/heads/%s %s\n' "$baseline" "$branch" "$tip"
  # By this list, a collection tells the user's branches and tags from the agent's.
  [ -z "$refs" ] || { echo "refs/patchlab/given $refs" && git cat-file blob "$refs"; }
)
# Gives git the command $1 for each line of $2 that is not in $3.
change_refs() {
  printf '%s\n' "$2" "$3" "$3" | sort | uniq -u | sed -n "s/^refs/$1 &/p" | git update-ref --no-deref --stdin
}
[ -z "$had" ] || change_refs delete "$had" "$wanted"
change_refs update "$wanted" "$had"
git symbolic-ref HEAD "refs/heads/$branch"
mkdir -p -- "$@"
