# The script replaces an object that has changed since it was read.
version: 1
name: write-conflict
known_failure: write-conflict
steps:
  - name: install
    run: |
      read=$(kubectl create configmap settings -o yaml)
      kubectl label configmap settings owner=operator
      kubectl replace -f - <<<"$read"
