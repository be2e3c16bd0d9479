#!/bin/bash
# Sends this node's API calls and image pulls to the harness.
service=$1 host=$2 port=$3 hosts_toml=$4 pool=$5

if ! timeout 5 bash -c ": >/dev/tcp/$host/$port" 2>/dev/null; then
  echo "nodes cannot reach the harness at $host:$port: let the host's firewall accept connections from kind's network" >&2
  exit 1
fi

mkdir -p /etc/containerd/certs.d/_default
printf '%s' "$hosts_toml" >/etc/containerd/certs.d/_default/hosts.toml

# A table of our own at an earlier priority goes ahead of kube-proxy in any mode, whenever it starts.
# Pods on the node's network pass through `output`. The host has no route to pods, hence the masquerade.
nft -f - <<RULES
table ip unkind
delete table ip unkind
table ip unkind {
  chain pods {
    type nat hook prerouting priority -110;
    ip daddr $service tcp dport 443 dnat to $host:$port
  }
  chain node {
    type nat hook output priority -110;
    ip daddr $service tcp dport 443 dnat to $host:$port
  }
  chain leaving {
    type nat hook postrouting priority 90;
    ip daddr $host tcp dport $port masquerade
  }
}
RULES

# kube-proxy learns of a load balancer's address a moment after its clients do. Until then the node would
# refuse them; dropped instead, they try again and get through.
if [ -n "$pool" ]; then
  nft -f - <<RULES
add chain ip unkind early { type filter hook input priority 200; }
add rule ip unkind early ip daddr $pool meta l4proto { tcp, udp } drop
RULES
fi
