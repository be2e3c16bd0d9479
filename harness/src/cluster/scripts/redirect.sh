#!/bin/bash
# Sends this node's API calls and image pulls to the harness, now and after a restart of the node.
service=$1 subnet=$2 gateway=$3 host=$4 api_port=$5 pull_port=$6 pool=$7 relay=$8 has_ipvs=$9

if ! command -v nft >/dev/null; then
  echo "the node image has no nft: use one that was made for kind 0.23 or later" >&2
  exit 1
fi
mkdir -p /etc/unkind
cd /etc/unkind || exit

to_proxy="ip daddr $service tcp dport 443 dnat to $host:$api_port"
# On pods' connections that reach the proxy, even those to the API server's own port.
mark='ct mark set ct mark or 0x40'
# dropped-calls.sh compares this counter with the one on the way out.
readdress="ip daddr $service tcp dport 443 $mark counter dnat to $host:$api_port"
relay_port=61443
# Above the ports that Linux picks by itself, so they tell the API server's node that the call was to the Service.
service_ports=61000-65535

# These go ahead of kube-proxy in any mode. Pods on the node's network pass through `output`.
# Pulls are addressed to the gateway, which is in kind's NO_PROXY. The host has no route to pods, hence the masquerade.
cat >rules.nft <<RULES
table ip unkind
delete table ip unkind
table ip unkind {
  chain node {
    type nat hook output priority -110;
    $to_proxy
    ip daddr $gateway tcp dport $pull_port dnat to $host
  }
  chain pods {
    type nat hook prerouting priority -110;
  }
  chain leaving {
    type nat hook postrouting priority 90;
    ip daddr $host tcp dport $api_port ct mark and 0x40 != 0 counter
    ip daddr $host tcp dport $api_port masquerade
  }
}
RULES

# A NetworkPolicy is judged after DNAT, and must see the API server's address and port as it does on plain kind.
# So a pod's call is left to kube-proxy, and at the API server's node tproxy hands it, unchanged, to the relay.
# That cannot work behind a bridge, which drops tproxy's choice, or under IPVS, whose DNAT comes later.
# Nor in a kernel that was built without tproxy. Docker Desktop's has that, but no `fib` to tell a local address.
trial='add table ip trial; add chain ip trial c; add rule ip trial c tcp dport 1 tproxy to :1'
if ! $has_ipvs && nft --check "$trial" 2>/dev/null; then
  own=$(ip -4 route get "$gateway" | sed -n 's/.* src \([^ ]*\).*/\1/p')
  cat >>rules.nft <<RULES
table ip unkind {
  chain pods {
    meta iifkind "bridge" $readdress
  }
  chain leaving {
    ct original ip daddr $service tcp dport 6443 $mark masquerade to :$service_ports
  }
  chain arriving {
    type filter hook prerouting priority -90;
    ct state new tcp dport 6443 ip daddr $own jump calls
  }
  chain calls {
    ct original ip daddr $service meta l4proto tcp tproxy to 127.0.0.1:$relay_port $mark
    ip saddr $subnet ip saddr != $gateway tcp sport $service_ports tproxy to 127.0.0.1:$relay_port $mark
  }
}
RULES
else
  echo "add rule ip unkind pods $readdress" >>rules.nft
fi

# kube-proxy learns of a load balancer's address a moment after its clients do. Until then the node would
# refuse them; dropped instead, they try again and get through.
if [ -n "$pool" ]; then
  cat >>rules.nft <<RULES
add chain ip unkind early { type filter hook input priority 200; }
add rule ip unkind early ip daddr $pool meta l4proto { tcp, udp } drop
RULES
fi

rm -f /run/unkind-dropped
echo "$relay" >relay.pl
echo "RELAY=$relay_port $host $api_port" >environment
cat >/etc/systemd/system/unkind.service <<'UNIT'
[Unit]
Description=The redirect of API calls and pulls to unkind
Before=containerd.service kubelet.service

[Service]
Type=forking
EnvironmentFile=/etc/unkind/environment
ExecStartPre=nft -f /etc/unkind/rules.nft
ExecStart=perl /etc/unkind/relay.pl $RELAY
TasksMax=infinity
UNIT
# `systemctl enable` would reload every unit, which is slow.
ln -sf ../unkind.service /etc/systemd/system/multi-user.target.wants/
if ! systemctl restart unkind.service; then
  journalctl --unit unkind.service --output cat --lines 10 >&2
  exit 1
fi
