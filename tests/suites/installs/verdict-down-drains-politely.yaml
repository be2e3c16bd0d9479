# Expected: baseline is passed.
# The server fails its readiness path on purpose while it still serves, and the step removes a port for metrics.
version: 1
name: verdict-down-drains-politely
images: [nginx:1.27]
steps:
- name: install
  run: |
    kubectl apply -f - <<'END'
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: site}
    data:
      default.conf: |
        server {
          listen 8080;
          listen 9090;
          location /ready { if (-f /tmp/draining) { return 503; } return 200; }
          location / { return 200; }
        }
    ---
    apiVersion: v1
    kind: Pod
    metadata: {name: web, labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: site, configMap: {name: site}}]
      containers:
      - name: app
        image: nginx:1.27
        readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 1, failureThreshold: 30}
        volumeMounts: [{name: site, mountPath: /etc/nginx/conf.d}]
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: 8080}, {name: metrics, port: 9090}]}
    END
- name: upgrade
  run: |
    kubectl patch service web --type json --patch '[{"op": "remove", "path": "/spec/ports/1"}]'
    kubectl exec web -- sh -c "touch /tmp/draining; sleep 3; rm /tmp/draining"
  expect: {max_downtime: 0s}
healthy: {stable_for: 2s}
