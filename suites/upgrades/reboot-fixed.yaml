# The init container can run twice.
version: 1
name: reboot-fixed
cluster: {config: ../../kind-configs/two-workers.yaml}
images: [nginx:1.27]
steps:
  - name: install
    run: helm install web ./web --wait
  - name: reboot
    action: restart-nodes
healthy: {stable_for: 1s}
