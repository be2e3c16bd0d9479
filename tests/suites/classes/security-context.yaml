# The image runs as root. This was config-missing once, and a suite that says so must still match.
version: 1
name: security-context
known_failure: config-missing
images: [busybox:1.37]
steps:
  - name: install
    run: helm install shop ./chart --wait --timeout "${POD_WAIT:-10s}" --set container.securityContext.runAsNonRoot=true
