# The child that can have no owner stays.
version: 1
name: leaves-entry
images: python:3.13-slim
steps:
  - name: install
    precondition: true
    run: helm install ledgers ../../../suites/operator/chart --set flaw=leaves-entry --wait
  - name: create
    run: kubectl apply -f ../../../suites/operator/config/samples
    expect: {children_follow: true}
  - name: delete
    run: kubectl delete ledger shop
    expect: {children_follow: true}
healthy: {within: 15s, stable_for: 1s}
