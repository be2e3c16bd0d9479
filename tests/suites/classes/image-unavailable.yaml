# An upgrade to a mistyped tag. Helm rolls it back, so the pod at fault is gone.
version: 1
name: image-unavailable
known_failure: image-unavailable
images: [busybox:1.37]
steps:
  - name: install
    run: helm install shop ./chart --wait --timeout 1m
  - name: upgrade
    run: helm upgrade shop ./chart --rollback-on-failure --timeout "${POD_WAIT:-10s}" --set image=busybox:1.337
