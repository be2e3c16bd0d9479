# The chart does not render.
version: 1
name: unknown
known_failure: unknown
steps:
  - name: install
    run: |
      helm install shop ./chart --set image=
