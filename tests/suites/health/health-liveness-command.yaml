# Expected: baseline is failed, as probe-failing.
# The first probe comes only after stable_for.
version: 1
name: health-liveness-command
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
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, 'echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
            livenessProbe: {exec: {command: [test, -f, /absent]}, initialDelaySeconds: 10, periodSeconds: 2, failureThreshold: 1}
    EOF
    kubectl rollout status deployment/web
healthy: {within: 2s, stable_for: 1s}
