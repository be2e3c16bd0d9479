# A node agent serves its metrics on the node's network. On some nodes, a program that Kubernetes knows
# nothing of has the port already, and the agent's real work stops for the sake of its metrics.
#
# This twin carries on without metrics, and passes.
version: 1
name: held-port-fixed
images:
  - busybox:1.37
steps:
  - name: install
    # Waits only until the pod has started. Whether it works is left to the health check.
    run: |
      helm upgrade --install agent ./chart --set metrics.required=false
      until [ -n "$(kubectl get pods -l app=agent --field-selector status.phase=Running -o name)" ]; do sleep 0.5; done
    timeout: 5m
healthy:
  within: 20s
  stable_for: 2s
scenarios:
  - name: held-port
    faults:
      - {type: held-port, port: 9100}
