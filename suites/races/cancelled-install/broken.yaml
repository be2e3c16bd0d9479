# A CI job was cancelled while Helm was installing. The release stayed pending, and every later run said "another
# operation is in progress".
#
# This twin just runs again.
version: 1
name: cancelled-install-broken
steps:
  - name: install
    run: helm upgrade --install shop ../chart
healthy: {stable_for: 0s}
scenarios:
  - name: interrupt-step
    faults:
      - {type: interrupt-step, signal: KILL}
