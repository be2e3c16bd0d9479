# Kube-OVN's installer could not get past its central database: each time it asked, kubectl answered
# that the Deployment had exceeded its progress deadline. Most reports came from arm64 machines, and
# none names a cause. The stand-in has a deadline that only a fast machine meets.
#
# This twin allows 30s. It fails as rollout-stalled on a slow node, and as image-pull-slow on a slow pull.
version: 1
name: progress-deadline-broken
cluster:
  config: ../../../kind-configs/two-workers.yaml
images:
  - busybox:1.37
steps:
  - name: install
    run: |
      helm upgrade --install central ./chart
      kubectl rollout status deployment/central --timeout 5m
healthy:
  within: 1m
  stable_for: 1s
scenarios:
  - name: slow-node
    faults:
      - {type: slow-node, cpus: 0.25, nodes: [worker, worker2]}
  - name: slow-image-pull
    faults:
      - {type: slow-image-pull, delay: 40s}
