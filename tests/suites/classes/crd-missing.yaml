# The manifest is for an operator that is not installed.
version: 1
name: crd-missing
known_failure: crd-missing
steps:
  - name: install
    run: |
      kubectl apply -f manifests/monitor.yaml
