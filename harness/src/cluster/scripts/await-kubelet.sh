#!/bin/bash
# Waits until the kubelet is done with the pods that sweep.sh barred. After 30 s, prints those that it is not.
# It goes on pulling for a pod that is deleted. It makes a pod's cgroup before the first pull, and removes it last.
busy() {
  local cgroups namespace name uid
  # find complains of each cgroup that goes while it looks.
  cgroups=$(find /sys/fs/cgroup -type d -name '*pod????????[-_]*' -prune -printf '%f\n' 2>/dev/null | tr _ - || true)
  while IFS=_ read -r namespace name uid; do
    [[ $cgroups != *"pod$uid"* ]] || echo "pod/$namespace/$name"
  done < <(find /var/log/pods -maxdepth 1 -type f -printf '%f\n')
}

while [ -n "$(busy)" ] && ((SECONDS < 30)); do
  sleep 0.1
done
busy | xargs
