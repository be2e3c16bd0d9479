# The second resource of a name gets no children.
version: 1
name: remembers-names
images: python:3.13-slim
steps:
  - name: install
    precondition: true
    run: helm install ledgers ../../../suites/operator/chart --set flaw=remembers-names --wait
  - name: create
    run: kubectl apply -f ../../../suites/operator/config/samples
    expect: {children_follow: true}
  - name: recreate
    run: kubectl delete ledger shop && kubectl apply -f ../../../suites/operator/config/samples
    expect: {children_follow: true}
healthy: {within: 15s, stable_for: 1s}
