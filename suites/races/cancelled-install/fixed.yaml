# A CI job was cancelled while Helm was installing. The release stayed pending, and every later run said "another
# operation is in progress".
#
# This twin first removes a first install that never finished.
version: 1
name: cancelled-install-fixed
steps:
  - name: install
    run: |
      if helm status shop 2>/dev/null | grep "STATUS: pending-install"; then helm uninstall shop; fi
      helm upgrade --install shop ../chart
healthy: {stable_for: 0s}
scenarios:
  - name: interrupt-step
    faults:
      - {type: interrupt-step, signal: KILL}
