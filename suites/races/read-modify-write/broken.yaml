# An installer read an object, edited it and wrote it back. Now and then a controller wrote in between, and the
# install ended with "the object has been modified".
#
# This twin writes once.
version: 1
name: read-modify-write-broken
steps:
  - name: install
    run: |
      kubectl create configmap settings --from-literal mode=old
      kubectl get configmap settings --output yaml | sed 's/mode: old/mode: new/' | kubectl replace --filename -
healthy: {stable_for: 0s}
scenarios:
  - name: conflict
    faults:
      - {type: busy-api-server, mode: conflict, times: 2}
