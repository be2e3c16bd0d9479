# Expected: baseline is failed, as dns-failure.
# The DNS Service and its pods look well, but it leads to the wrong port.
version: 1
name: health-breaks-dns
images: [busybox:1.37]
steps:
- name: install
  run: |
    kubectl -n kube-system patch service kube-dns --type json -p '[{"op": "replace", "path": "/spec/ports/0/targetPort", "value": 5353}]'
healthy: {within: 5s, stable_for: 5s}
