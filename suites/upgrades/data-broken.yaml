# The new release mounts a subPath, so the registry starts with no blobs.
version: 1
name: data-broken
images: [registry:2]
known_failure: data-at-risk
steps:
  - name: install
    run: helm install store ./store --wait && store/blob.sh put
  - name: upgrade
    run: helm upgrade store ./store --wait --set release=1.1 --set subPath=registry && store/blob.sh get
    expect: {keeps_data: true}
healthy: {stable_for: 1s}
