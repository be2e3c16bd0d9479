# The claim names a cloud's storage class. The step exits 0.
version: 1
name: volume-unavailable
known_failure: volume-unavailable
images: [busybox:1.37]
steps:
  - name: install
    run: |
      kubectl apply -f manifests/claim.yaml
      helm install shop ./chart \
        --set-json 'pod.volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "orders"}}]'
healthy: {within: 3s}
