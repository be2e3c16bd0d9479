# The pod waits for a ConfigMap, gets it, and then fails for another reason.
version: 1
name: cleared-warning
known_failure: probe-failing
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --set-json 'pod.volumes=[{"name": "site", "configMap": {"name": "site"}}]' \
        --set-json 'container.volumeMounts=[{"name": "site", "mountPath": "/site"}]' \
        --set-json 'container.readinessProbe={"httpGet": {"port": 8080, "path": "/healthz"}, "periodSeconds": 1}'
      until kubectl get events --field-selector reason=FailedMount -o name | grep event; do sleep 0.2; done
      kubectl create configmap site
      kubectl rollout status deployment/shop-web --timeout 20s
    timeout: 1m
