version: 1
name: helm-create-again
images: [nginx:1.16.0]
steps:
  - name: install
    run: cd "$HOME" && helm create chart && helm install web ./chart --wait
  - name: again
    run: helm upgrade web ~/chart --wait
    expect: {no_changes: true, max_downtime: 0s}
teardown:
  - run: helm uninstall web --wait
    expect: {no_leftovers: true}
healthy: {stable_for: 1s}
