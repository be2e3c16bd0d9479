# The image runs as root.
version: 1
name: security-context
known_failure: security-context
images: [busybox:1.37]
steps:
  - name: install
    run: helm install shop ./chart --wait --timeout "${POD_WAIT:-10s}" --set container.securityContext.runAsNonRoot=true
