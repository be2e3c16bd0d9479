# With a second pod, the budget lets one go at a time.
version: 1
name: drain-fixed
cluster: {config: ../../kind-configs/two-workers.yaml}
images: [nginx:1.27]
steps:
  - name: install
    run: helm install web ./web --wait --set budget=true --set replicas=2
  - name: drain
    action: drain-nodes
    expect: {max_downtime: 0s}
healthy: {stable_for: 1s}
