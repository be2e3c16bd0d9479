# Expected: baseline is failed, as config-missing.
# The upgrade renames a Secret and forgets the Deployment, so no new pod can ever start.
version: 1
name: verdict-upgrade-deletes-used-secret
images: [busybox:1.37, nginx:1.27]
steps:
- name: install
  run: |
    cd "$(mktemp -d)"; mkdir templates
    printf 'apiVersion: v2\nname: shop\nversion: 1.0.0\n' >Chart.yaml
    cat >templates/all.yaml <<'EOF'
    apiVersion: v1
    kind: Secret
    metadata: {name: db}
    stringData: {password: not-a-real-one}
    ---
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
            command: [sh, -c, "echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"]
            env: [{name: PW, valueFrom: {secretKeyRef: {name: db, key: password}}}]
    EOF
    helm upgrade --install shop . --wait
- name: upgrade
  run: |
    cd "$(mktemp -d)"; mkdir templates
    printf 'apiVersion: v2\nname: shop\nversion: 1.0.0\n' >Chart.yaml
    cat >templates/all.yaml <<'EOF'
    apiVersion: v1
    kind: Secret
    metadata: {name: shop-db}
    stringData: {password: not-a-real-one}
    ---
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
            command: [sh, -c, "echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"]
            env: [{name: PW, valueFrom: {secretKeyRef: {name: db, key: password}}}]
    EOF
    helm upgrade --install shop . --wait
healthy: {within: 20s}
