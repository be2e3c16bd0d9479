# Each upgrade draws a new password.
version: 1
name: repeat-broken
images: [nginx:1.27]
known_failure: not-idempotent
steps:
  - name: install
    run: helm install web ./web --wait --set newPasswordEachTime=true
  - name: again
    run: helm upgrade web ./web --wait --set newPasswordEachTime=true
    expect: {no_changes: true}
healthy: {stable_for: 1s}
