# A step loads the image, so only the node finds out. Run ./build-foreign-image first.
version: 1
name: arch-mismatch-loaded
known_failure: arch-mismatch
steps:
  - name: install
    run: |
      kind load docker-image example.test/foreign:1 --name "$KIND_CLUSTER_NAME"
      kubectl create deployment server --image example.test/foreign:1
healthy: {within: 15s, stable_for: 15s}
