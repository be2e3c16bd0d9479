# The status is written twice a second.
version: 1
name: rewrites-status
images: python:3.13-slim
steps:
  - name: install
    precondition: true
    run: helm install ledgers ../../../suites/operator/chart --set flaw=rewrites-status --wait
  - name: create
    run: kubectl apply -f ../../../suites/operator/config/samples
    expect: {children_follow: true}
healthy: {within: 40s, stable_for: 1s}
