# A server took a lock as it started and gave it up on SIGTERM. Its node was lost, and no later pod could get the
# lock.
#
# This twin takes over the lock of a pod that is gone.
version: 1
name: stale-lock-fixed
images:
  - python:3.13-slim
steps:
  - name: install
    run: helm install server ../chart --set program=lock --set fixed=true --wait
healthy: {within: 20s, stable_for: 3s}
scenarios:
  - name: kill-pod
    faults:
      - {type: kill-pod, when: ready}
