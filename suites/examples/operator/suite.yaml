# An operator, upgraded from its previous release. It has a CRD, a validating webhook, an aggregated API,
# leader election and a hook Job, and none of them needs a setting here.
version: 1
name: operator

images:
  - python:3.13-slim

steps:
  # A precondition is never faulted, and its failure is an `error`: the change under test is not to blame.
  # A real project would install from its chart repository, with --repo and --version.
  - name: previous-release
    precondition: true
    run: helm upgrade --install widgets ./chart --set version=1.0 --wait --timeout 2m
  - name: upgrade
    run: helm upgrade widgets ./chart --set version=1.1 --wait --timeout 2m

healthy:
  within: 1m
  stable_for: 2s
  # There must be a Widget, and every one must be Ready. Without this, one that the operator never saw would pass.
  conditions:
    - {resource: widgets.example.test, type: Ready}
  # Retried until `within` runs out.
  run: ./smoke-test.sh 1.1

scenarios:
  # The operator cannot renew or take its Lease, and the hook cannot write. Each workload gets its own 5s.
  - name: busy-api-server
    faults:
      - {type: busy-api-server, clients: pods, for: 5s, during: upgrade}
