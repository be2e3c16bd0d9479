# The test saves the archive.
version: 1
name: loaded
images:
  - {archive: curl.tar}
  - {name: busybox:1.37, preload: true}
steps:
  - name: install
    run: |
      kind load docker-image nginx:1.27
      kubectl run loaded --image nginx:1.27 --image-pull-policy Never
      kubectl run preloaded --image busybox:1.37 --image-pull-policy Never -- sleep 600
      [ "$UNKIND_SCENARIO" != baseline ] || kubectl run archived --image curlimages/curl:8.11.1 --command -- sleep 600
healthy: {within: 1m, stable_for: 0s}
scenarios:
  - {name: never-pulled, faults: [{type: slow-image-pull, delay: 1s}]}
