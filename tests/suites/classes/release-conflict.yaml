# An install is killed while it waits, and leaves the release pending.
version: 1
name: release-conflict
known_failure: release-conflict
images: [busybox:1.37]
steps:
  - name: killed
    run: |
      helm install shop ./chart --wait --set script='sleep 300',container.readinessProbe.tcpSocket.port=8080 &
      kubectl wait deployment/shop-web --for=create
      kill -KILL $!
  - name: upgrade
    run: helm upgrade --install shop ./chart --wait
healthy: {within: 3s}
