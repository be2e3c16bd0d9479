# A script waited until a webhook's pod was Ready, and then created an object that the webhook checks. The Service did
# not lead to the pod yet, and the API server's call was refused.
#
# This twin sleeps, and hopes.
version: 1
name: ready-webhook-broken
images:
  - python:3.13-slim
steps:
  - name: install
    run: |
      helm install certs ../chart --set program=webhook --wait
      sleep 3
      kubectl create configmap issuer
healthy: {stable_for: 0s}
scenarios:
  - name: late-endpoints
    faults:
      - {type: late-endpoints, delay: 8s}
