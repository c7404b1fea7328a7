# Fails in a container that cannot start a few processes at once. Otherwise prints the place, from 0, of each
# repository among the arguments that is lost.
set -eu
: | : | : | : | : | :
place=0
for folder; do
  # Without .git, files that are left are still work. Empty folders and a tool's hidden ones are not.
  if [ ! -e "$folder/.git" ] &&
    [ -z "$(find "$folder/." -type d -name '.?*' -prune -o ! -type d -print 2>/dev/null | head -n 1)" ]; then
    echo "$place"
  fi
  place=$((place + 1))
done
