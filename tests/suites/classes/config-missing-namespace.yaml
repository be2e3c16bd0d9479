# Only the Status tells, and kubectl gets it as protobuf. This was unknown once, which must still match.
version: 1
name: config-missing-namespace
known_failure: unknown
steps:
  - name: install
    run: kubectl create configmap settings --namespace nowhere 2>/dev/null
