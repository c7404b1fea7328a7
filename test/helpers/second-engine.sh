#!/bin/sh
# Runs a Docker engine at FOLDER/docker.sock until stdin ends, then removes all of it. Needs root.
# It has its own network, mounts, processes, /run, containerd and cgroup, so it cannot touch another engine.
set -eu
folder=$1
name=$(basename "$folder")
case $name in patchlab-second-?*) ;; *) exit 2 ;; esac

if [ $$ -eq 1 ]; then
  mount -t tmpfs tmpfs /run
  if [ -d /etc/docker ]; then mount -t tmpfs tmpfs /etc/docker; fi
  ip link set lo up
  dockerd --data-root="$folder/data" --exec-root=/run/engine --pidfile=/run/engine.pid \
    --host="unix://$folder/docker.sock" --iptables=false \
    --exec-opt=native.cgroupdriver=cgroupfs --cgroup-parent="/$name" &
  cat >/dev/null
  kill $!
  wait
  exit
fi

unshare --net --mount --propagation=private --uts --ipc --pid --mount-proc --fork --kill-child sh "$0" "$folder" || true
for cgroup in "/sys/fs/cgroup/$name" /sys/fs/cgroup/*/"$name"; do
  if [ -d "$cgroup" ]; then find "$cgroup" -depth -type d -delete; fi
done
rm -rf "$folder"
