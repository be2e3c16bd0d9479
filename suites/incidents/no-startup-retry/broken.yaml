# About one OpenShift install in 200 never finished. The Operator Lifecycle Manager had met a busy API
# server as it started, and did not ask again. Its pod kept running, it reported itself unavailable and
# degraded, and its package server was never created.
#
# This twin makes its start-up call once, and fails as api-server-unavailable.
version: 1
name: no-startup-retry-broken
images:
  - curlimages/curl:8.11.1
steps:
  - name: install
    run: |
      helm upgrade --install lifecycle ./chart
      kubectl wait components.example.test/lifecycle --for condition=Progressing=False --timeout 5m
healthy:
  within: 20s
  stable_for: 1s
  conditions:
    - {resource: components.example.test, type: Available}
scenarios:
  - name: busy-api-server
    faults:
      - {type: busy-api-server, clients: pods, for: 5s}
