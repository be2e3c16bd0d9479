# A restart changes the password.
version: 1
name: new-password
images: python:3.13-slim
steps:
  - name: install
    precondition: true
    run: helm install ledgers ../../../suites/operator/chart --set flaw=new-password --wait
  - name: create
    run: kubectl apply -f ../../../suites/operator/config/samples
    expect: {children_follow: true}
  - name: restart
    run: kubectl rollout restart deployment/ledgers && kubectl rollout status deployment/ledgers
    expect: {children_follow: true}
healthy: {within: 15s, stable_for: 1s}
