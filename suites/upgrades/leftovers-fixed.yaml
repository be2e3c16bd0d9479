# The hook has a delete policy.
version: 1
name: leftovers-fixed
images: [nginx:1.27]
steps:
  - name: install
    run: helm install web ./web --wait
teardown:
  - name: uninstall
    run: helm uninstall web --wait
    expect: {no_leftovers: true}
healthy: {stable_for: 1s}
