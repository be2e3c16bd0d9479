# The server warms up for longer than the Deployment's progress deadline.
version: 1
name: rollout-stalled
known_failure: rollout-stalled
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --set deployment.progressDeadlineSeconds=6 \
        --set script='sleep 300; exec httpd -f -p 8080',container.readinessProbe.tcpSocket.port=8080
      kubectl rollout status deployment/shop-web
