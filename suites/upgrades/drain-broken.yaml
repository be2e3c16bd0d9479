# A budget keeps the only pod where it is, for good.
version: 1
name: drain-broken
cluster: {config: ../../kind-configs/two-workers.yaml}
images: [nginx:1.27]
known_failure: eviction-blocked
steps:
  - name: install
    run: helm install web ./web --wait --set budget=true
  - name: drain
    action: drain-nodes
    expect: {max_downtime: 0s}
healthy: {stable_for: 1s}
