# Only the Status tells, and kubectl gets it as protobuf.
version: 1
name: namespace-missing
known_failure: namespace-missing
steps:
  - name: install
    run: kubectl create configmap settings --namespace nowhere 2>/dev/null
