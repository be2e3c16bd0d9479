# The image is listed, so it is refused before any step. Run ./build-foreign-image first.
version: 1
name: arch-mismatch
known_failure: arch-mismatch
images: [example.test/foreign:1]
steps:
  - name: install
    run: |
      kubectl create deployment server --image example.test/foreign:1
