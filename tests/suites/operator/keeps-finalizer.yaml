# The operator runs, and never lets its resource go.
version: 1
name: keeps-finalizer
images: python:3.13-slim
steps:
  - name: install
    precondition: true
    run: helm install ledgers ../../../suites/operator/chart --set flaw=keeps-finalizer --wait
  - name: create
    run: kubectl apply -f ../../../suites/operator/config/samples
    expect: {children_follow: true}
  - name: delete
    run: kubectl delete ledger shop --timeout 5s
    expect: {children_follow: true}
healthy: {within: 15s, stable_for: 1s}
