# Expected: baseline is passed.
# The container crashes once, after 4 s, and is then watched for longer than that.
version: 1
name: health-crashes-once
images: [busybox:1.37]
steps:
- name: install
  run: |
    kubectl apply -f - <<'EOF'
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          terminationGracePeriodSeconds: 1
          volumes: [{name: state, emptyDir: {}}]
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, '[ -f /state/crashed ] && exec sleep 3600; touch /state/crashed; sleep 4; exit 1']
            volumeMounts: [{name: state, mountPath: /state}]
    EOF
    kubectl rollout status deployment/web
    kubectl wait pod --all --for 'jsonpath={.status.containerStatuses[0].restartCount}=1' --timeout 60s
healthy: {within: 5s, stable_for: 1s}
