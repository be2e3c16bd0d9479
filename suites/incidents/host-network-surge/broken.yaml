# An OpenShift upgrade sometimes put the network operator's new pod on the node where the old one still
# ran. Both use the node's network and listen on port 9104, so the new one could never start, and the
# old one was never told to stop.
#
# This twin declares no port, and fails as host-port-conflict.
version: 1
name: host-network-surge-broken
cluster:
  config: ../../../kind-configs/two-workers.yaml
images:
  - busybox:1.37
steps:
  - name: install
    run: helm upgrade --install network-operator ./chart --set version=v1 --wait --timeout 5m
  - name: upgrade
    # Waits only until the new pod has started. Whether it works is left to the health check.
    run: |
      helm upgrade network-operator ./chart --set version=v2
      until [ -n "$(kubectl get pods -l version=v2 --field-selector status.phase=Running -o name)" ]; do sleep 0.5; done
    timeout: 5m
healthy:
  within: 15s
  stable_for: 2s
scenarios:
  - name: same-node
    faults:
      - {type: same-node, during: upgrade}
