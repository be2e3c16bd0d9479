# The new operator deletes the server that the old one made.
version: 1
name: replaces-on-upgrade
images: python:3.13-slim
steps:
  - name: install
    precondition: true
    run: helm install ledgers ../../../suites/operator/chart --set flaw=replaces-on-upgrade --wait
  - name: create
    run: kubectl apply -f ../../../suites/operator/config/samples
    expect: {children_follow: true}
  - name: upgrade
    run: kubectl set env deployment/ledgers VERSION=next && kubectl rollout status deployment/ledgers
    expect: {children_follow: true}
healthy: {within: 30s, stable_for: 1s}
