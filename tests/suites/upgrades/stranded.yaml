# The PVC ties the pod to its node, which is kind's limit and not the chart's.
version: 1
name: stranded
cluster: {config: ../../../kind-configs/two-workers.yaml}
images: [registry:2]
steps:
  - name: install
    run: helm install store ../../../suites/upgrades/store --wait
  - name: drain
    action: drain-nodes
    expect: {max_downtime: 0s, keeps_data: true}
healthy: {stable_for: 1s}
