# Expected: baseline is failed, as webhook-unavailable.
# The webhook's pod is ready, and its Service leads to a port where nothing listens.
version: 1
name: health-webhook-port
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
    spec: {selector: {app: web}, ports: [{port: 443, targetPort: 9443}]}
    ---
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: w}
    webhooks:
    - name: w.example.test
      admissionReviewVersions: [v1]
      sideEffects: None
      clientConfig: {service: {name: web, namespace: default}}
      rules: [{apiGroups: [example.test], apiVersions: [v1], operations: [CREATE], resources: [gadgets]}]
    EOF
    kubectl rollout status deployment/web
healthy: {within: 6s, stable_for: 1s}
