# The new release changes the Deployment's selector.
version: 1
name: immutable-field
known_failure: immutable-field
images: [busybox:1.37]
steps:
  - name: install
    run: helm install shop ./chart
  - name: upgrade
    run: helm upgrade shop ./chart --set app=storefront
