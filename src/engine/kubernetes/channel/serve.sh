# The pod's end of a channel. It runs programs, and keeps their input and output in numbered pieces until the other
# side has them, so that a new connection can go on where the last one broke off. frames.ts lists what each side says.
# Arguments: the channel's folder, "new" or "again", and how many pieces of output may be under way.
folder=$1 window=$3 image_path=$PATH
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH
# The runtime closes stdin once stderr is closed, so that stays open, unused.
exec 7>&2 2>/dev/null

# Turns a program's output into pieces. Descriptor 5 says how many the host has taken, and 9 leads to the sender.
pump() {
  stream=$1 count=0 taken=0
  read -r pid _ </proc/self/stat
  echo "$pid" >"$stream.pid"
  while dd bs=1048576 count=1 of="$stream.$count" && [ -s "$stream.$count" ]; do
    echo $((count + 1)) 1<>"$stream.count"
    echo "piece $program $stream $count" >&9
    count=$((count + 1))
    while [ $((count - taken)) -ge "$window" ]; do
      read -r now <&5
      [ "$now" != drop ] || break 2
      set --
      while [ "$taken" -lt "$now" ]; do
        set -- "$@" "$stream.$taken"
        taken=$((taken + 1))
      done
      rm -f "$@"
    done
  done
  echo "closed $program $stream $count" >&9
  exec cat >/dev/null
}

# Prints each piece of input once, in order. Descriptor 4 names them, and a number without a file is the end.
feed() {
  count=0
  while read -r number file <&4 && [ "$number" != drop ]; do
    if [ "$number" = "$count" ]; then
      cat -- "$file" || break
      count=$((count + 1))
      echo "$count" 1<>in.count
      echo "fed $program $count" >&9
    fi
    rm -f "$file"
  done
}

# Both streams end with a seal that holds the exit code, since a child that lives on may keep them open.
run_sealed() {
  (
    # What is started in the background ignores these two. Some shells can undo that, and for the others env can.
    trap - INT QUIT
    # shellcheck disable=SC2086
    exec env $default_signals setsid /bin/sh command "$image_path" 2>&8 4>&- 5>&- 6>&- 8>&- 9>&-
  )
  code=$?
  printf '\000%s %s\n' "$seal" "$code"
  printf '\000%s %s\n' "$seal" "$code" >&8
}

start() {
  mkdir "$program" || return 0
  mv "command.$$" "$program/command"
  mkfifo "$program/in" "$program/out" "$program/err"
  {
    (cd "$program" && feed | { { run_sealed 8>&7 7>&- | pump out; } 7>&1 | pump err 5<&6; }) &
  } </dev/null >/dev/null 7>&- 4<>"$program/in" 5<>"$program/out" 6<>"$program/err"
}

# The program lives on, with its input closed and its output thrown away.
drop() {
  for queue in in out err; do echo drop 1<>"$1/$queue"; done
  rm -rf "$1"
}

# Sends nothing for a piece that is gone: the host has it.
send_piece() {
  # shellcheck disable=SC2094
  {
    printf 'piece %s %s %s ' "$program" "$1" "$2"
    wc -c <&3 && cat <&4 || exit
  } 3<"$program/$1.$2" 4<"$program/$1.$2"
}

# Sends a stream again from a piece on, and says so if no more can come.
send_from() {
  pid='' count=0 number=$2 is_open=1
  read -r pid <"$program/$1.pid"
  [ -d "$program" ] && kill -0 "${pid:-$$}" || is_open=
  read -r count <"$program/$1.count"
  while [ "$number" -lt "$count" ]; do
    send_piece "$1" "$number"
    number=$((number + 1))
  done
  [ "$is_open" ] || echo "closed $program $1 $number"
}

# The only writer to the connection, so that frames do not mix.
send() {
  while read -r what program first second; do
    case $what in
    piece) send_piece "$first" "$second" ;;
    closed) echo "closed $program $first $second" ;;
    fed) echo "fed $program $first" ;;
    ping) echo ready ;;
    report)
      send_from out "$first"
      send_from err "$second"
      read -r count <"$program/in.count" && echo "fed $program $count"
      ;;
    esac
  done <&9
}

# Saves the bytes that follow a frame's first line. A host that dies among them still has "bye" said for it.
receive() {
  dd bs="$2" count=1 iflag=fullblock of="$1" && read -r what && [ "$what" = whole ] && return
  what=$(tail -n 1 "$1")
  return 1
}

refuse() {
  echo "refused $1"
  exit
}

for name in cat dd env mkfifo setsid wc; do command -v "$name" >/dev/null || refuse "The image lacks $name"; done
default_signals=--default-signal=INT,QUIT
env "$default_signals" true || default_signals=
[ "$2" = again ] || { mkdir "$folder" && mkfifo "$folder/news"; }
{ cd "$folder" && [ -p news ]; } || refuse "All processes of the container were ended"

exec 9<>news
read -r _ sender <connection && kill -KILL "$sender"
send &
sender=$!
echo "$$ $sender" >connection

while read -r what program first second && read -r current _ <connection && [ "$current" = $$ ]; do
  case $what in
  run)
    receive "command.$$" "$first" || break
    seal=$second
    start
    ;;
  input)
    receive "$program/in.$$.$first" "$second" || break
    echo "$first in.$$.$first" 1<>"$program/in"
    ;;
  end) echo "$first" 1<>"$program/in" ;;
  taken) echo "$second" 1<>"$program/$first" ;;
  drop) drop "$program" ;;
  report | ping) echo "$what $program $first $second" >&9 ;;
  bye) break ;;
  esac
done

kill -KILL "$sender"
if [ "$what" = bye ]; then
  for program in */; do drop "$program"; done
  rm -rf "$folder"
else
  # Without their parent, the programs would pass for orphans that the agent has left.
  wait
fi
