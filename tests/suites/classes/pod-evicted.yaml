# The container writes more to an emptyDir than its limit. The kubelet measures about once a minute.
version: 1
name: pod-evicted
known_failure: pod-evicted
images: [busybox:1.37]
steps:
  - name: install
    timeout: 4m
    run: |
      helm install shop ./chart --values - <<'END'
      script: head -c 4000000 /dev/zero >/scratch/file; exec httpd -f -p 8080
      pod: {volumes: [{name: scratch, emptyDir: {sizeLimit: 1Mi}}]}
      container: {volumeMounts: [{name: scratch, mountPath: /scratch}]}
      END
      kubectl rollout status deployment/shop-web
      kubectl wait pods --selector app=web --for jsonpath='{.status.phase}'=Failed --timeout 3m
healthy: {within: 3s, stable_for: 0}
