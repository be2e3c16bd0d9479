#!/bin/sh
# Gives this node a pod network, from CNI programs that kind's nodes already have.
# It adds no routes between nodes, so it serves a cluster of one.
set -eu
trap 'exit 0' TERM
account=/var/run/secrets/kubernetes.io/serviceaccount
config=/etc/cni/net.d/10-pod-network.conflist

pod_range() {
  curl --silent --show-error --fail --max-time 10 --cacert $account/ca.crt \
    --header "Authorization: Bearer $(cat $account/token)" "https://$KUBERNETES_SERVICE_HOST/api/v1/nodes/$NODE_NAME" |
    sed -n 's/.*"podCIDR": *"\([^"]*\)".*/\1/p'
}

until range=$(pod_range) && [ -n "$range" ]; do
  echo "waiting for the pod range of $NODE_NAME"
  sleep 1
done

# Renamed into place, as containerd reads the folder at every change.
cat >$config.new <<END
{
  "cniVersion": "0.3.1",
  "name": "pod-network",
  "plugins": [
    {
      "type": "ptp",
      "ipMasq": true,
      "ipam": {"type": "host-local", "ranges": [[{"subnet": "$range"}]], "routes": [{"dst": "0.0.0.0/0"}]}
    },
    {"type": "portmap", "capabilities": {"portMappings": true}}
  ]
}
END
mv $config.new $config
echo "pods on $NODE_NAME get addresses from $range"

while :; do
  sleep 3600 &
  wait $!
done
