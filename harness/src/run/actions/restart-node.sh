#!/bin/bash
# Does to this node's pods what a reboot does: SIGTERM, then SIGKILL, and nothing that was in memory is left.
# Neither sees how the containers end, so they are reported as after a real reboot.
systemctl stop kubelet containerd

# The processes of all pods, their sandboxes' included. A zombie keeps its cgroup, and has no command line.
pods() {
  local file
  while read -r file; do
    ! grep -qsa . "${file%/*}/cmdline" || echo "${file//[!0-9]/}"
  done < <(grep -slE 'kubepods' /proc/[0-9]*/cgroup)
}

# stop SIGNAL TENTHS: signals them all, and waits that many tenths of a second for them to go.
stop() {
  pods | xargs --no-run-if-empty kill "-$1" 2>/dev/null || true
  for _ in $(seq "$2"); do
    [ -n "$(pods)" ] || return 0
    sleep 0.1
  done
}

stop TERM 30
stop KILL 100
grep -slx 'containerd-shim' /proc/[0-9]*/comm | tr -cd '0-9\n' | xargs --no-run-if-empty kill -KILL || true

# An emptyDir in memory does not survive a reboot.
awk '$3 == "tmpfs" && $2 ~ /kubernetes.io~empty-dir/ {print $2}' /proc/mounts |
  xargs --no-run-if-empty -I{} find {} -mindepth 1 -delete
systemctl start containerd kubelet
