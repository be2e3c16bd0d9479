# Expected: baseline is failed, as service-unreachable.
# What would only warn.
version: 1
name: health-strict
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
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec: {selector: {app: web}, ports: [{name: a, port: 80, targetPort: 9090}, {name: b, port: 8080}]}
    EOF
    kubectl rollout status deployment/web
healthy: {within: 8s, stable_for: 1s, strict: true}
