# The step has the operator make another object in each scenario. Only in one does it then stop working.
version: 1
name: on-purpose
images: python:3.13-slim
steps:
  - name: install
    run: helm install lifecycle ./chart --wait --set "catalog=$UNKIND_SCENARIO"
healthy: {within: 15s, stable_for: 1s}
scenarios:
  - name: harmless
    faults: [{type: busy-api-server, clients: pods, mode: slow, latency: 10ms}]
  - name: version
    faults: [{type: busy-api-server, clients: pods, paths: /version, times: 1}]
