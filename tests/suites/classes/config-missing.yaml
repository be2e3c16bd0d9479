# The container's variables come from a Secret that nothing creates.
version: 1
name: config-missing
known_failure: config-missing
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --wait --timeout "${POD_WAIT:-10s}" --set 'container.envFrom[0].secretRef.name=database'
