#!/bin/bash
# Kills the processes of every pod but those whose uids are in $1, then prints the node's state.
# The kubelet would get to them too, but it waits out the grace period of a pod that ignores SIGTERM.
keep=" $1 "

# The other arguments name the log folders of deleted pods. A sync that the kubelet queued before a pod was deleted
# would start it again once it is killed. A file in the folder's place bars that, and the kubelet collects it later.
for folder in "${@:2}"; do
  # The kubelet may make the folder again in between. A name too long for a file is of a pod that cannot start.
  for _ in 1 2 3; do
    rm -rf "/var/log/pods/$folder" && : >"/var/log/pods/$folder" && break
  done 2>/dev/null
done

strays() {
  local file pod
  while IFS=: read -r file pod; do
    pod=${pod#pod}
    [[ $keep != *" ${pod//_/-} "* ]] || continue
    # On cgroup v2 a zombie keeps its path until its parent collects it. Its last thread holds nothing.
    grep -qszP '(?s)State:\tZ.*Threads:\t1\n' "${file%cgroup}status" || echo "${file//[!0-9]/}"
  done < <(grep -sHoE -m1 'pod[0-9a-f]{8}([-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}' /proc/[0-9]*/cgroup)
}

for _ in {1..100}; do
  mapfile -t processes < <(strays)
  ((${#processes[@]})) || break
  kill -KILL "${processes[@]}" 2>/dev/null || true
  sleep 0.02
done

echo "processes of deleted pods: ${#processes[@]}"
echo "addresses: $(ip -4 -o address show dev eth0 | awk '{print $4}' | sort | xargs)"
echo "held ports: $(find /run/systemd/transient -name 'unkind-*' -printf '%f\n' 2>/dev/null | sort | xargs)"
echo "rules of faults: $(nft list tables | grep -c unkind-fault- || true)"
