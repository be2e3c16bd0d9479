# The namespace enforces a Pod Security level that the pod does not meet. The step exits 0.
version: 1
name: admission-denied
known_failure: admission-denied
images: [busybox:1.37]
steps:
  - name: install
    run: |
      kubectl create namespace guarded
      kubectl label namespace guarded pod-security.kubernetes.io/enforce=restricted
      helm install shop ./chart --namespace guarded
healthy: {within: 3s}
