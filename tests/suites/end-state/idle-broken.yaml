# After one failed GET /version, the Operator Lifecycle Manager stayed ready and never deployed its package server.
# Nothing in this suite says what the operator is to do.
version: 1
name: idle-broken
images: python:3.13-slim
steps:
  - name: install
    run: helm install lifecycle ./chart --wait
healthy: {within: 20s, stable_for: 1s}
scenarios:
  - name: version
    faults: [{type: busy-api-server, clients: pods, paths: /version, times: 1}]
  - name: settings
    faults: [{type: busy-api-server, clients: pods, paths: "*/configmaps/program", times: 1}]
