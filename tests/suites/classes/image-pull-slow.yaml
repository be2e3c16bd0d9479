# The registry takes longer than Helm waits.
version: 1
name: image-pull-slow
images: [busybox:1.37]
steps:
  - name: install
    run: helm upgrade --install shop ./chart --wait --timeout 10s
healthy: {stable_for: 0}
scenarios:
  - name: slow-registry
    known_failure: image-pull-slow
    faults: {type: slow-image-pull, delay: 2m}
