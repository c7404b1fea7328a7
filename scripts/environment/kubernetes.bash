#!/usr/bin/env bash
# Usage: kubernetes.bash SHARED PROGRAMS control|NUMBER
# Runs in a box, as a cluster's control plane and registry or as one of its two nodes. kubernetes.ts links the boxes.
# There is no DNS and no kube-proxy. Every image is pulled from the cluster's own registry, whatever its name says.
set -euo pipefail
shared=$1 role=$3 net=10.88.0
export PATH=$PATH:$2 KUBECONFIG=$shared/admin.yaml
key=$shared/key.pem certificate=$shared/certificate.pem

daemon() { "$@" >"$shared/$role-$1.log" 2>&1 & }
wait_for() { until "$@" >/dev/null 2>&1; do sleep 0.2; done; }

control() {
  ip link add lan type bridge
  ip address add "$net.1/24" dev lan
  ip link set lan up
  daemon etcd --data-dir /data/etcd --unsafe-no-fsync --logger zap --log-level warn
  # One certificate serves the API, signs tokens, and is the identity of every component.
  daemon kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$net.1" --profiling=false \
    --tls-cert-file="$certificate" --tls-private-key-file="$key" --client-ca-file="$certificate" \
    --token-auth-file="$shared/tokens.csv" --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/24 \
    --kubelet-client-certificate="$certificate" --kubelet-client-key="$key" --kubelet-preferred-address-types=InternalIP \
    --service-account-issuer=https://kubernetes.default.svc --service-account-key-file="$certificate" \
    --service-account-signing-key-file="$key"
  printf 'version: 0.1\nstorage: {filesystem: {rootdirectory: %s}}\nhttp: {addr: "%s"}\n' "$shared/registry" "$net.1:5000" \
    >/etc/registry.yaml
  daemon docker-registry serve /etc/registry.yaml
  for node in 1 2; do
    wait_for ip link set "node$node" up master lan
    ip route add "10.244.$node.0/24" via "$net.1$node"
  done
  wait_for kubectl get --raw /readyz
  touch "$shared/answers"
  # It gives up on a node after 12 seconds, where a real cluster takes 50.
  daemon kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0 --kube-api-qps=200 \
    --root-ca-file="$certificate" --service-account-private-key-file="$key" \
    --node-monitor-period=1s --node-monitor-grace-period=12s
  daemon kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0
  enforce_policies &
}

node() {
  hostname "node$role"
  wait_for ip link set eth0 up
  ip address add "$net.1$role/24" dev eth0
  ip route add "10.244.$((3 - role)).0/24" via "$net.1$((3 - role))"
  echo 1 >/proc/sys/net/ipv4/ip_forward
  ln -s null /dev/kmsg
  # A kubelet writes these, and they belong to the whole machine. It gets copies.
  for name in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
    cat "/proc/sys/$name" >"/run/${name##*/}"
    mount --bind "/run/${name##*/}" "/proc/sys/$name"
  done
  configure_node
  daemon containerd
  wait_for ctr version
  for image in pause base; do ctr --namespace k8s.io images import "$shared/$image.tar" >/dev/null; done
  wait_for test -e "$shared/answers"
  daemon kubelet --config=/etc/kubelet.yaml --kubeconfig="$KUBECONFIG" --node-ip="$net.1$role" --root-dir=/data/kubelet
  while sleep 0.5; do [[ ! -e $shared/rules ]] || nft -f "$shared/rules"; done &
}

configure_node() {
  rm -rf /etc/cni/net.d
  mkdir -p /etc/cni/net.d /etc/containerd/hosts/_default
  printf 'server = "http://%s"\n[host."http://%s"]\n' "$net.1:5000" "$net.1:5000" >/etc/containerd/hosts/_default/hosts.toml
  cat >/etc/cni/net.d/10-pods.conflist <<JSON
{ "cniVersion": "1.0.0", "name": "pods", "plugins": [{ "type": "ptp",
  "ipam": { "type": "host-local", "subnet": "10.244.$role.0/24", "routes": [{ "dst": "0.0.0.0/0" }] } }] }
JSON
  # restrict_oom_score_adj lets it run without CAP_SYS_RESOURCE.
  cat >/etc/containerd/config.toml <<TOML
version = 2
root = "/data/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "docker.io/library/pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
cni.bin_dir = "/usr/lib/cni"
registry.config_path = "/etc/containerd/hosts"
containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"
TOML
  cat >/etc/kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: $certificate}}
tlsCertFile: $certificate
tlsPrivateKeyFile: $key
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
resolvConf: ""
nodeLeaseDurationSeconds: 4
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi, nodefs.available: 100Mi}
YAML
}

# A stand-in for a network plugin, in namespaces whose name starts with "enforced". A pod that a policy selects by its
# labels, with Egress among its types and no rules, loses all that a node would forward for it. As with a real
# plugin, that starts a moment later, and the pod still reaches its own node.
enforce_policies() {
  # shellcheck disable=SC2016
  local closed='{{$namespace := .metadata.namespace}}{{if not .spec.egress}}{{$spec := .spec}}{{range .spec.policyTypes}}
{{- if eq . "Egress"}}{{$namespace}} {{range $key, $value := $spec.podSelector.matchLabels}}{{$key}}={{$value}},{{end}}
{{- end}}{{end}}{{end}}{{"\n"}}'
  kubectl get networkpolicies --all-namespaces --watch --output=name | while read -r _; do
    while read -r -t 0.1 _; do :; done
    rules=$(kubectl get networkpolicies --all-namespaces --output="go-template={{range .items}}$closed{{end}}" |
      while read -r namespace labels; do
        [[ $namespace != enforced* ]] || kubectl get pods --namespace="$namespace" --selector="${labels%,}" \
          --output='go-template={{range .items}}{{with .status.podIP}}ip saddr {{.}} drop; {{end}}{{end}}'
      done)
    printf 'table ip lock\ndelete table ip lock\ntable ip lock { chain forward { %s %s }; }\n' \
      'type filter hook forward priority 0;' "$rules" >"$shared/rules.new"
    mv "$shared/rules.new" "$shared/rules"
  done
}

if [[ $role == control ]]; then control; else node; fi
wait
