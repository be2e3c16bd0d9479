#!/bin/bash
# Prints the name of each program of Kubernetes on this node that does not answer. $1 is the node's role.

# answers PORT SCHEME: at whichever address it listens on.
answers() {
  local address
  address=$(ss --no-header --listening --tcp --numeric "sport = :$1" | awk 'NR == 1 {print $4}')
  [ -n "$address" ] &&
    curl --silent --insecure --noproxy '*' --max-time 10 --output /dev/null "$2://${address/#\*/127.0.0.1}/healthz"
}

systemctl is-active --quiet containerd || echo containerd
answers 10248 http || echo kubelet
if [[ $1 == control-plane* ]]; then
  answers 6443 https || echo kube-apiserver
  answers 10259 https || echo kube-scheduler
  answers 10257 https || echo kube-controller-manager
fi
