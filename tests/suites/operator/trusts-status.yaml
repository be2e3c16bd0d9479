# A kill after the second write is made good. One after the third makes a second plan.
version: 1
name: trusts-status
images: python:3.13-slim
steps:
  - name: install
    precondition: true
    run: helm install ledgers ../../../suites/operator/chart --set flaw=trusts-status --wait
  - name: create
    run: kubectl apply -f ../../../suites/operator/config/samples
    expect: {children_follow: true}
healthy: {within: 20s, stable_for: 1s}
scenarios:
  - name: after-password
    faults: [{type: kill-pod, after_writes: 2}]
  - name: after-plan
    faults: [{type: kill-pod, after_writes: 1, verbs: create, paths: "*/configmaps"}]
