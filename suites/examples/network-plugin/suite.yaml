# A network plugin, installed by kustomize on a cluster that has no pod network.
version: 1
name: network-plugin

cluster:
  # With the default CNI off, the node and DNS cannot be ready before the steps. They join the health check.
  config: ../../../kind-configs/no-cni.yaml
  # The plugin writes to the node's disk, which deleting its objects would not undo.
  reset: recreate

images:
  - curlimages/curl:8.11.1

steps:
  - name: install
    run: |
      kubectl apply -k plugin/
      kubectl rollout status daemonset/pod-network --namespace pod-network --timeout 2m

healthy:
  within: 2m
  stable_for: 2s
  # The name resolves only if the DNS pods can be reached over the new network.
  run: >
    kubectl exec daemonset/pod-network --namespace pod-network --
    curl --silent --show-error --insecure --max-time 3 https://kubernetes.default.svc.cluster.local/livez

scenarios:
  # The plugin asks the API server for its node's range of addresses. Until it has one, no other pod can start.
  - name: busy-api-server
    faults:
      - {type: busy-api-server, clients: pods, for: 5s}
