# The registry is in the cluster, and this machine has nothing on its port.
version: 1
name: on-the-node
images: [registry:2]
steps:
  - name: push
    run: |
      kubectl run registry --image registry:2 --overrides '{"spec": {"hostNetwork": true}}' --env REGISTRY_HTTP_ADDR=:5999
      kubectl wait pod/registry --for condition=Ready --timeout 2m
      until docker exec "$KIND_CLUSTER_NAME-control-plane" ss -Hltn 'sport = :5999' | grep .; do sleep 0.2; done
      kubectl port-forward --address 127.0.0.1 pod/registry :5999 >forwarding &
      until forwarded=$(grep -oE '127.0.0.1:[0-9]+' forwarding); do sleep 0.2; done
      docker tag busybox:1.37 "$forwarded/own:1"
      docker push "$forwarded/own:1"
      docker rmi "$forwarded/own:1"
    timeout: 4m
  - name: install
    run: kubectl run app --image localhost:5999/own:1 -- sleep 600
healthy: {within: 1m, stable_for: 0s}
