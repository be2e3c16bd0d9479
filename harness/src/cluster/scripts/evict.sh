#!/bin/bash
# Removes every image and pull but those in $1, with its layers. $2 holds the uids of the pods that stay.
references=$1 pods=$2
ctr() { command ctr --namespace k8s.io "$@"; }
new() { grep -vxFf <(echo "$references") || true; }

# The kubelet goes on pulling for a pod that is deleted, and that image would turn up after the others had gone.
# A pull holds a lease that expires. One clear look could fall between two pulls in the kubelet's queue.
clear=0
while ((clear < 2 && SECONDS < 30)); do
  mapfile -t pulls < <(ctr leases list | awk '/gc.expire/ {print $1}' | new)
  clear=$((${#pulls[@]} ? 0 : clear + 1))
  sleep 0.05
done
((${#pulls[@]} == 0)) || ctr leases delete --sync "${pulls[@]}"

mapfile -t extra < <(ctr images list --quiet | new)
((${#extra[@]})) || exit 0

# A dead container's record pins its image's layers until the kubelet collects it, up to a minute later.
filter='labels."io.cri-containerd.kind"==container,labels."io.kubernetes.pod.uid"~=-'
for pod in $pods; do
  filter+=",labels.\"io.kubernetes.pod.uid\"!=$pod"
done
# A delete fails while containerd is still reaping the container's task, so look until none is left.
for _ in {1..50}; do
  mapfile -t dead < <(ctr containers list --quiet "$filter")
  ((${#dead[@]})) || break
  ctr containers delete "${dead[@]}" 2>/dev/null || sleep 0.1
done

ctr images remove --sync "${extra[@]}" >/dev/null
