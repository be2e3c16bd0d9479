version: 1
name: messy
images: [busybox:1.37]
setup:
  - kubectl create configmap edited --from-literal state=clean --dry-run=client -o yaml | kubectl apply --server-side -f -
  - kubectl create secret generic deleted --from-literal state=clean
  - kubectl create deployment scaled --image busybox:1.37 -- sleep 600
  # So that the node's heartbeat comes after the inventory, as a new worker's does.
  - kubectl delete leases --all --namespace kube-node-lease
steps:
  - name: prove-clean
    run: |
      set -x
      node=$KIND_CLUSTER_NAME-control-plane
      echo "$KIND_CLUSTER_NAME" >>clusters
      [ -z "$(kubectl get namespace/mess crd/stains.example.test clusterrole/mess validatingwebhookconfiguration/mess --ignore-not-found)" ]
      [ "$(kubectl get all,serviceaccounts,configmaps --all-namespaces | grep -c '^mess ')" = 0 ]
      [ "$(kubectl get clusterrole/view configmap/coredns node/"$node" -n kube-system -o yaml | grep -c example.test)" = 0 ]
      [ -z "$(kubectl get node "$node" -o 'jsonpath={.spec.unschedulable}')" ]
      [ "$(kubectl get configmap edited -o 'jsonpath={.data}')" = '{"state":"clean"}' ]
      [ "$(kubectl get secret deleted -o 'jsonpath={.data.state}' | base64 -d)" = clean ]
      [ "$(kubectl get pods -l app=scaled -o 'jsonpath={.items[*].status.phase}')" = Running ]
      [ -z "$(docker exec "$node" ss -Hltn 'sport = :7777 or sport = :7778')" ]
      [ "$(docker exec "$node" ip -4 -o address show dev eth0 | wc -l)" = 1 ]
  - name: prove-the-heartbeat-was-spared
    run: |
      lease="lease/$KIND_CLUSTER_NAME-control-plane --namespace kube-node-lease"
      kubectl wait $lease --for create --timeout 1m
      kubectl get $lease --output 'jsonpath={.metadata.uid}{"\n"}' >>heartbeats
      [ "$(sort -u heartbeats | wc -l)" = 1 ]
  - name: install
    run: |
      node=$KIND_CLUSTER_NAME-control-plane
      kubectl apply -f mess.yaml
      kubectl wait crd/stains.example.test --for condition=Established
      kubectl wait -n mess pod/stubborn --for condition=Ready --timeout 2m
      kubectl get stains --all-namespaces -o name | diff - /dev/null
      kubectl create configmap edited --from-literal state=dirty --dry-run=client -o yaml | kubectl apply --server-side -f -
      kubectl delete secret deleted
      kubectl scale deployment scaled --replicas 0
      kubectl get configmap coredns -n kube-system -o yaml | sed 's/^ *errors$/& # example.test/' | kubectl replace -f -
      kubectl taint node "$node" example.test/mess=yes:NoSchedule
      kubectl label node "$node" example.test/mess=yes
      kubectl cordon "$node"
      kubectl apply -f last.yaml
healthy: {stable_for: 0s, ignore: validatingwebhookconfiguration/mess}
repeat: 3
scenarios:
  - {name: held, faults: [{type: held-port, port: 7778, during: install}]}
  - {name: after}
