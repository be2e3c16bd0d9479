# The chart does not render.
version: 1
name: invalid-manifest
known_failure: invalid-manifest
steps:
  - name: install
    run: |
      helm install shop ./chart --set image=
