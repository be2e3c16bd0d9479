#!/bin/bash
# Removes all that redirect.sh and registries.sh put on this node.
systemctl stop unkind.service
nft delete table ip unkind 2>/dev/null || true # a step may have flushed it
rm -rf /etc/unkind /etc/systemd/system/{,multi-user.target.wants/}unkind.service
