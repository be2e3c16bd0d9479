# A missing Secret, and a claim that has nothing to do with it.
version: 1
name: two-failures
known_failure: config-missing
images: [busybox:1.37]
steps:
  - name: install
    run: |
      kubectl apply -f manifests/claim.yaml
      helm install shop ./chart --set 'container.envFrom[0].secretRef.name=database'
      kubectl rollout status deployment/shop-web --timeout "${POD_WAIT:-10s}"
