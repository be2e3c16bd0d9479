#!/bin/bash
# Removes every image but those in $1, with its layers. $2 holds the uids of the pods that stay.
references=$1 pods=$2
ctr() { command ctr --namespace k8s.io "$@"; }

mapfile -t extra < <(ctr images list --quiet | grep -vxFf <(echo "$references"))
((${#extra[@]})) || exit 0

# A dead container's record pins its image's layers until the kubelet collects it, up to a minute later.
filter='labels."io.cri-containerd.kind"==container,labels."io.kubernetes.pod.uid"~=-'
for pod in $pods; do
  filter+=",labels.\"io.kubernetes.pod.uid\"!=$pod"
done
mapfile -t dead < <(ctr containers list --quiet "$filter")
# It fails for one that the kubelet has just collected.
((${#dead[@]} == 0)) || ctr containers delete "${dead[@]}" 2>/dev/null || true

ctr images remove --sync "${extra[@]}" >/dev/null
