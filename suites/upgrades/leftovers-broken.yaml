# Helm does not remove what a hook made.
version: 1
name: leftovers-broken
images: [nginx:1.27]
known_failure: leftovers
steps:
  - name: install
    run: helm install web ./web --wait --set hookThatStays=true
teardown:
  - name: uninstall
    run: helm uninstall web --wait
    expect: {no_leftovers: true}
healthy: {stable_for: 1s}
