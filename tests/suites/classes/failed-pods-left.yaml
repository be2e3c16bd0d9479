# A hook's script is not in the image. Helm deletes the failed hook.
version: 1
name: failed-pods-left
known_failure: failed-pods-left
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --wait --timeout 1m --set migrate='cat /migrations/001.sql'
