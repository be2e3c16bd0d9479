# A controller created an object, and reconciled again before its informer had heard of it. It found none in its
# cache, and created a second.
#
# This twin generates a new name each time.
version: 1
name: stale-cache-broken
images:
  - python:3.13-slim
steps:
  - name: install
    run: |
      helm install controller ../chart --set program=informer --wait
      workers=$(kubectl get configmaps --selector role=worker --output name)
      [ "$(wc -l <<<"$workers")" -eq 1 ] || { echo "error: more than one worker:" $workers; exit 1; }
healthy: {stable_for: 0s}
scenarios:
  - name: stale
    faults:
      - {type: busy-api-server, mode: stale, latency: 10s, clients: pods}
