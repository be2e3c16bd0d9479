# Expected: baseline is failed, as stuck-terminating.
# The uninstall leaves a pod terminating for ever, as its finalizer's controller is gone.
version: 1
name: verdict-left-pod-finalizer
images: [busybox:1.37, nginx:1.27]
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
        metadata: {labels: {app: web}, finalizers: [example.test/drain]}
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, "echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"]
    EOF
teardown:
- name: uninstall
  run: |
    kubectl delete deploy web
  expect: {no_leftovers: true}
- name: proof
  run: |
    kubectl get pods -l app=web -o name | grep web
healthy: {within: 20s}
