# This twin asks again, long after its pod is ready.
version: 1
name: idle-fixed
images: python:3.13-slim
steps:
  - name: install
    run: helm install lifecycle ./chart --wait --set retry=8
healthy: {within: 40s, stable_for: 1s}
scenarios:
  - name: version
    faults: [{type: busy-api-server, clients: pods, paths: /version, times: 1}]
