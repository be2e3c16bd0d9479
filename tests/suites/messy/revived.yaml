# When the reset kills this pod, the kubelet has a sync of it waiting, which would start it again.
version: 1
name: revived
images: [busybox:1.37]
# As in suite.yaml, to share its cluster.
setup:
  - kubectl create configmap edited --from-literal state=clean --dry-run=client -o yaml | kubectl apply --server-side -f -
  - kubectl create secret generic deleted --from-literal state=clean
  - kubectl create deployment scaled --image busybox:1.37 -- sleep 600
  - kubectl delete leases --all --namespace kube-node-lease
steps:
  # The one before last, as the kubelet has had a whole attempt to start it again.
  - name: prove-an-earlier-pod-stayed-dead
    run: |
      [ "$UNKIND_ATTEMPT" -gt 2 ] || exit 0
      its='labels."io.cri-containerd.kind"==sandbox,labels."io.kubernetes.pod.uid"=='$(cat "uid-$((UNKIND_ATTEMPT - 2))")
      docker exec "$KIND_CLUSTER_NAME-control-plane" ctr -n k8s.io containers list --quiet "$its" >sandboxes
      [ "$(wc -l <sandboxes)" -le 1 ]
  # The kubelet looks at its containers once a second. It has just looked, and holds the next sync until it has again.
  - name: install
    run: |
      kubectl run revived --image busybox:1.37 --output 'jsonpath={.metadata.uid}' -- sleep 600 >"uid-$UNKIND_ATTEMPT"
      kubectl wait pod/revived --for condition=Ready --timeout 2m
      kubectl annotate pod revived changed=yes
healthy: {stable_for: 0s}
repeat: 6
