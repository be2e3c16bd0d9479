# Expected: baseline is failed, as rbac-denied.
# The operator is ready, logs nothing and goes on with other calls. The step waits for another workload, which needs it.
version: 1
name: verdict-rbac-stalls
images: [busybox:1.37, curlimages/curl:8.11.1]
steps:
- name: install
  run: |
    ./caller.sh operator 'while true; do ask /api/v1/secrets; ask /version; sleep 2; done'
    kubectl apply -f - <<'EOF'
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          terminationGracePeriodSeconds: 0
          readinessGates: [{conditionType: example.test/registered}]
          containers: [{name: app, image: "busybox:1.37", command: [sleep, "86400"]}]
    EOF
    kubectl rollout status deployment/operator
    kubectl rollout status deployment/web --timeout 12s
