# A script waited until a webhook's pod was Ready, and then created an object that the webhook checks. The Service did
# not lead to the pod yet, and the API server's call was refused.
#
# This twin tries a dry run until the webhook answers.
version: 1
name: ready-webhook-fixed
images:
  - python:3.13-slim
steps:
  - name: install
    run: |
      helm install certs ../chart --set program=webhook --wait
      until kubectl create configmap issuer --dry-run=server; do sleep 1; done
      kubectl create configmap issuer
    timeout: 3m
healthy: {stable_for: 0s}
scenarios:
  - name: late-endpoints
    faults:
      - {type: late-endpoints, delay: 8s}
