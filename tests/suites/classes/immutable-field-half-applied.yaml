# The Deployment's new selector is refused, and the Service's is not.
version: 1
name: immutable-field-half-applied
known_failure: immutable-field
images: [busybox:1.37]
steps:
  - name: install
    run: helm install shop ./chart --set service.type=ClusterIP
  - name: upgrade
    run: helm upgrade shop ./chart --set service.type=ClusterIP --set app=storefront
