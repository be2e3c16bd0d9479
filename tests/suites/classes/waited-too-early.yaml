# The wait comes before the install.
version: 1
name: waited-too-early
known_failure: waited-too-early
steps:
  - name: install
    run: |
      kubectl wait pods --selector app=web --for condition=Ready
      helm install shop ./chart
