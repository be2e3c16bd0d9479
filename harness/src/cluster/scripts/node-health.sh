#!/bin/bash
# Prints the KiB that are free on this node, then each program of Kubernetes that does not answer. $1 is its role.
sockets=$(ss --no-header --listening --tcp --numeric)

# answers PORT SCHEME: at whichever address it listens on.
answers() {
  local address
  address=$(awk -v port=":$1$" '$4 ~ port {print $4; exit}' <<<"$sockets")
  [ -n "$address" ] &&
    curl --silent --insecure --noproxy '*' --max-time 10 --output /dev/null "$2://${address/#\*/127.0.0.1}/healthz"
}

df --output=avail /var | tail -n 1
systemctl is-active --quiet containerd || echo containerd
answers 10248 http || echo kubelet
if [[ $1 == control-plane* ]]; then
  answers 6443 https || echo kube-apiserver
  answers 10259 https || echo kube-scheduler
  answers 10257 https || echo kube-controller-manager
fi
