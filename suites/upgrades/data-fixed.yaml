# The new release mounts the PVC as the old one did.
version: 1
name: data-fixed
images: [registry:2]
steps:
  - name: install
    run: helm install store ./store --wait && store/blob.sh put
  - name: upgrade
    run: helm upgrade store ./store --wait --set release=1.1 && store/blob.sh get
    expect: {keeps_data: true}
healthy: {stable_for: 1s}
