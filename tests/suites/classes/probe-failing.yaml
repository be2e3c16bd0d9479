# The readiness probe asks for a page that the server does not have.
version: 1
name: probe-failing
known_failure: probe-failing
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --wait --timeout "${POD_WAIT:-10s}" \
        --set-json 'container.readinessProbe={"httpGet": {"port": 8080, "path": "/healthz"}, "periodSeconds": 1}'
