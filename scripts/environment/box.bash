#!/usr/bin/env bash
# Usage: box.bash KIND FOLDER ROOT [SHARED-FOLDER...]
# Runs an engine in a "box" until stdin ends. A box is a small Debian machine on an overlay of ROOT, with its own
# network, mounts, processes and cgroups, so it reaches no other machine and cannot touch another engine.
# KIND is Docker's current, classic or rootless, podman or podman-rootless, or the path of a script in a shared folder.
# The socket is FOLDER/share/docker.sock, and FOLDER/pid names the first process.
# Each SHARED-FOLDER is at the same path inside. Needs root and cgroup v1.
set -euo pipefail
kind=$1 folder=$2 root=$3
shared=("${@:4}")
new=$folder/root
# An address of the box that its containers reach, unless they are locked.
OUTSIDE=10.77.1.1
AS_USER=(setpriv --reuid=dev --regid=dev --init-groups env HOME=/home/dev USER=dev XDG_RUNTIME_DIR=/run/dev)

main() {
  rm -rf "$folder"/{pid,upper,work,share}
  mkdir -p "$folder"/{upper,work,root,share,data}
  make_cgroups
  trap remove_cgroups EXIT
  (
    for group in "${groups[@]}"; do echo "$BASHPID" >"$group/cgroup.procs"; done
    exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child \
      bash "$0" "$kind" "$folder" "$root" "${shared[@]}"
  )
}

# Below the caller's own, so that the caller's limits hold.
make_cgroups() {
  groups=()
  while IFS=: read -r _ controller path; do
    [[ $controller ]] || continue
    group=/sys/fs/cgroup/${controller#name=}${path%/}/patchlab-box-$$
    mkdir -p "$group"
    groups+=("$group")
    [[ $controller != cpuset ]] || for file in cpus mems; do cat "$group/../cpuset.$file" >"$group/cpuset.$file"; done
  done </proc/self/cgroup
}

remove_cgroups() {
  for _ in {1..50}; do
    for group in "${groups[@]}"; do
      [[ ! -d $group ]] || find "$group" -depth -type d -delete 2>/dev/null || { sleep 0.1 && continue 2; }
    done
    return
  done
}

first_process() {
  # The machine's /proc is still mounted, so this is our number outside.
  read -r pid _ </proc/self/stat
  echo "$pid" >"$folder/pid"
  mount_root
  mount_devices
  cd "$new"
  pivot_root . old
  hash -r
  cd /
  umount --lazy /old
  mount --make-rshared /
  echo '127.0.0.1 localhost' >/etc/hosts
  : >/etc/resolv.conf
  ip link set lo up
  ip address add "$OUTSIDE/32" dev lo
  case $kind in
    /*) bash "$kind" & ;;
    podman*) start_podman ;;
    *) start_docker ;;
  esac
  engine=$!
  # If the engine ends by itself, so does the box.
  cat <&0 >/dev/null &
  wait -n || true
  kill "$engine" 2>/dev/null || true
  wait "$engine"
}

mount_root() {
  mount -t overlay overlay -o "lowerdir=$root,upperdir=$folder/upper,workdir=$folder/work" "$new"
  mkdir "$new"/{old,share,data}
  mount --bind "$folder/share" "$new/share"
  mount --bind "$folder/data" "$new/data"
  for path in "${shared[@]}"; do mkdir -p "$new$path" && mount --bind "$path" "$new$path"; done
  mount -t tmpfs -o mode=755 run "$new/run"
  mount -t proc proc "$new/proc"
  mount -t sysfs sys "$new/sys"
  mount -t tmpfs -o mode=755 cgroup "$new/sys/fs/cgroup"
  while IFS=: read -r _ controller _; do
    [[ $controller ]] || continue
    mkdir "$new/sys/fs/cgroup/${controller#name=}"
    mount -t cgroup -o "${controller/#name=/none,name=}" cgroup "$new/sys/fs/cgroup/${controller#name=}"
  done </proc/self/cgroup
}

mount_devices() {
  mount -t tmpfs -o mode=755 dev "$new/dev"
  mkdir "$new"/dev/{pts,shm,net}
  for device in null:1:3 zero:1:5 full:1:7 random:1:8 urandom:1:9 tty:5:0 net/tun:10:200; do
    IFS=: read -r name major minor <<<"$device"
    mknod -m 666 "$new/dev/$name" c "$major" "$minor"
  done
  mount -t devpts -o newinstance,ptmxmode=666 devpts "$new/dev/pts"
  mount -t tmpfs shm "$new/dev/shm"
  for link in ptmx:pts/ptmx fd:/proc/self/fd stdin:fd/0 stdout:fd/1 stderr:fd/2; do
    ln -s "${link#*:}" "$new/dev/${link%:*}"
  done
}

start_docker() {
  mkdir -p /etc/docker /run/sshd
  # gVisor's own network stack does not start on a new kernel. `runsc-default` keeps files in memory, as it does by default.
  if [[ $kind == classic ]]; then echo '{}'; else cat; fi >/etc/docker/daemon.json <<'JSON'
{
  "features": { "containerd-snapshotter": true },
  "runtimes": {
    "runsc": { "path": "/usr/bin/runsc", "runtimeArgs": ["--network=host", "--overlay2=none"] },
    "runsc-default": { "path": "/usr/bin/runsc", "runtimeArgs": ["--network=host"] }
  }
}
JSON
  local flags=(--config-file=/etc/docker/daemon.json --data-root=/data --host=unix:///share/docker.sock)
  if [[ $kind == rootless ]]; then
    add_user
    # Its own network has a name server that never answers, and each build would wait for it.
    cat >/usr/bin/offline-dockerd <<SCRIPT
#!/bin/sh
ip route del default; ip route flush dev tap0
ip route add $OUTSIDE via 10.0.2.2 dev tap0 onlink
exec dockerd "\$@"
SCRIPT
    chmod +x /usr/bin/offline-dockerd
    DOCKERD=offline-dockerd "${AS_USER[@]}" /usr/share/docker.io/contrib/dockerd-rootless.sh "${flags[@]}" &
  else
    # dockerd writes these, and they belong to the whole machine. It gets copies.
    for name in root_maxkeys root_maxbytes; do
      cat "/proc/sys/kernel/keys/$name" >"/run/$name"
      mount --bind "/run/$name" "/proc/sys/kernel/keys/$name"
    done
    ln -s /share/docker.sock /run/docker.sock
    dockerd "${flags[@]}" &
  fi
}

# /usr/local/bin/podman runs it as the engine's user.
start_podman() {
  local as=()
  if [[ $kind == podman-rootless ]]; then
    add_user
    as=("${AS_USER[@]}")
    chmod a+x /root
    # pasta copies the interface of the default route, so there has to be one. It leads nowhere.
    ip link add eth0 type veth peer name void
    ip address add 10.77.0.2/24 dev eth0
    ip link set void up
    ip link set eth0 up
    ip route add default via 10.77.0.1
  fi
  printf '[storage]\ndriver = "overlay"\nrunroot = "/run/containers/storage"\ngraphroot = "/data"\nrootless_storage_path = "/data"\n' \
    >/etc/containers/storage.conf
  # No pull leaves the box.
  printf '[[registry]]\nlocation = "docker.io"\nblocked = true\n' >/etc/containers/registries.conf
  # Its default limits are more than a root without CAP_SYS_RESOURCE may ask for.
  cat >/etc/containers/containers.conf <<CONF
[containers]
default_ulimits = ["nofile=$(ulimit -Hn):$(ulimit -Hn)", "nproc=$(ulimit -Hu):$(ulimit -Hu)"]
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
[engine.runtimes]
runsc = ["/usr/local/bin/runsc"]
CONF
  printf '#!/bin/sh\nexec /usr/bin/runsc --network=host --overlay2=none "$@"\n' >/usr/local/bin/runsc
  printf '#!/bin/sh\nexport PATH=%s TMPDIR=/var/tmp\nexec %s /usr/bin/podman "$@"\n' "$PATH" "${as[*]}" >/usr/local/bin/podman
  chmod +x /usr/local/bin/{runsc,podman}
  /usr/local/bin/podman system service --time=0 unix:///share/docker.sock &
}

add_user() {
  useradd --uid 4242 --create-home dev
  install -d -m 700 -o dev /run/dev
  chown dev /data /share
}

if (($$ == 1)); then first_process; else main; fi
