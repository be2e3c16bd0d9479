# Expected: baseline is passed.
# The liveness probe would fail at first, and its delay allows for that.
version: 1
name: health-listens-late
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
            command: [sh, -c, 'sleep 12; echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
            livenessProbe: {httpGet: {port: 8080}, initialDelaySeconds: 60}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
    EOF
    kubectl rollout status deployment/web
healthy: {within: 3s, stable_for: 1s}
