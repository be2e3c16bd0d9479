# The migration can run twice.
version: 1
name: restart-fixed
images: [registry:2]
steps:
  - name: install
    run: helm install store ./store --wait
  - name: restart
    action: restart-workloads
healthy: {stable_for: 1s}
