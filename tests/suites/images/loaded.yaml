# The test saves the archive, and imports the image that kind loads: under Docker's containerd image store, kind cannot
# load one that was pulled.
version: 1
name: loaded
images:
  - {archive: curl.tar}
  - {name: busybox:1.37, preload: true}
steps:
  - name: install
    run: |
      kind load docker-image example.test/loaded:1
      kubectl run loaded --image example.test/loaded:1 --image-pull-policy Never -- sleep 600
      kubectl run preloaded --image busybox:1.37 --image-pull-policy Never -- sleep 600
      [ "$UNKIND_SCENARIO" != baseline ] || kubectl run archived --image curlimages/curl:8.11.1 --command -- sleep 600
healthy: {within: 1m, stable_for: 0s}
scenarios:
  - {name: never-pulled, faults: [{type: slow-image-pull, delay: 1s}]}
