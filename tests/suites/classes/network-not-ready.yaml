# The cluster has no pod network, and nothing installs one.
version: 1
name: network-not-ready
known_failure: network-not-ready
images: [busybox:1.37]
cluster: {config: ../../../kind-configs/no-cni.yaml}
steps:
  - name: install
    run: helm install shop ./chart --wait --timeout 5s
