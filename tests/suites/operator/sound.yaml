# The children stay through a restart, come back with a new resource, and go with it.
version: 1
name: sound
images: python:3.13-slim
steps:
  - name: install
    precondition: true
    run: helm install ledgers ../../../suites/operator/chart --set flaw=sound --wait
  - name: create
    run: kubectl apply -f ../../../suites/operator/config/samples
    expect: {children_follow: true}
  - name: restart
    run: kubectl rollout restart deployment/ledgers && kubectl rollout status deployment/ledgers
    expect: {children_follow: true}
  - name: recreate
    run: kubectl delete ledger shop && kubectl apply -f ../../../suites/operator/config/samples
    expect: {children_follow: true}
  - name: delete
    run: kubectl delete ledger shop
    expect: {children_follow: true}
healthy: {within: 15s, stable_for: 1s}
