# The health command starts a pod of its own.
version: 1
name: helm-test
images: [nginx:1.16.0, busybox:1.37]
steps:
- name: install
  run: |
    cd "$(mktemp -d)" && helm create chart
    sed -i 's/image: busybox$/image: busybox:1.37/' chart/templates/tests/*.yaml
    helm install ledger ./chart --wait
healthy: {within: 60s, stable_for: 1s, run: helm test ledger}
