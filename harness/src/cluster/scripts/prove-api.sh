#!/bin/bash
# Prints the status that the URL in $1 gives to a caller that is wired to this node as a pod is, or 000.
# The addresses are reserved for documentation. Faults that are armed together take turns with them.
# shellcheck disable=SC2016 # the inner shell expands its own variables
flock /run/unkind-proof.lock unshare --net bash -euc '
  ip link add eth0 type veth peer name unkind-proof netns 1
  trap "ip link delete eth0" EXIT
  printf "%s\n" "address add 198.51.100.1/30 dev unkind-proof" "link set unkind-proof up" | nsenter --target 1 --net ip -batch -
  printf "%s\n" "address add 198.51.100.2/30 dev eth0" "link set eth0 up" "route add default via 198.51.100.1" | ip -batch -
  curl --silent --insecure --noproxy "*" --connect-timeout 5 --max-time 10 --retry 3 --retry-delay 1 --retry-all-errors \
    --write-out "%{http_code}" --output /dev/null "$0" || true' "$1"
