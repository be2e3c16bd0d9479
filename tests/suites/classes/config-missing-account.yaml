# The refusal opens with "is forbidden", and is no matter of permissions.
version: 1
name: config-missing-account
known_failure: config-missing
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --wait --timeout 3s --set pod.serviceAccountName=clerk
