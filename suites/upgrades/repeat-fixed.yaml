# `lookup` keeps the password that is there.
version: 1
name: repeat-fixed
images: [nginx:1.27]
steps:
  - name: install
    run: helm install web ./web --wait
  - name: again
    run: helm upgrade web ./web --wait
    expect: {no_changes: true}
healthy: {stable_for: 1s}
