# The liveness probe has the wrong port, so the kubelet restarts a sound server. The step exits 0.
version: 1
name: probe-failing-liveness
known_failure: probe-failing
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --set pod.terminationGracePeriodSeconds=1 \
        --set-json 'container.livenessProbe={"tcpSocket": {"port": 80}, "periodSeconds": 1, "failureThreshold": 2}'
healthy: {within: 8s, stable_for: 30s}
