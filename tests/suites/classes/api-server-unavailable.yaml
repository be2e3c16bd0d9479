# Helm gives up on the first 500.
version: 1
name: api-server-unavailable
images: [busybox:1.37]
steps:
  - name: install
    run: helm upgrade --install shop ./chart --wait --timeout 1m
healthy: {stable_for: 0}
scenarios:
  - name: errors
    known_failure: api-server-unavailable
    faults: {type: busy-api-server, clients: steps, resources: deployments, verbs: [create, patch]}
