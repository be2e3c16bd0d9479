# The container reads an endless line into 32 MiB.
version: 1
name: oom-killed
known_failure: oom-killed
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --wait --timeout "${POD_WAIT:-10s}" \
        --set container.resources.limits.memory=32Mi,script='exec sort /dev/zero' \
        --set container.readinessProbe.httpGet.port=8080
