# An init container fails on what it left in an emptyDir before the reboot.
version: 1
name: reboot-broken
cluster: {config: ../../kind-configs/two-workers.yaml}
images: [nginx:1.27]
known_failure: crash-loop
steps:
  - name: install
    run: helm install web ./web --wait --set initRunsOnlyOnce=true
  - name: reboot
    action: restart-nodes
healthy: {within: 15s, stable_for: 1s}
