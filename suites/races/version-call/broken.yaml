# An operator made dozens of API calls as it started. An error on most of them crashed the pod, which restarted and
# recovered. An error on GET /version was only logged, and left the pod Running and idle for good.
#
# This twin asks once.
version: 1
name: version-call-broken
images:
  - python:3.13-slim
steps:
  - name: install
    run: |
      helm install operator ../chart --set program=version --wait
      kubectl get configmap dashboard
healthy: {stable_for: 0s}
scenarios:
  - name: paths
    faults:
      - {type: busy-api-server, clients: pods, paths: /version, times: 1}
