# Expected: baseline is failed, as webhook-unavailable.
# One sound webhook, and one for each thing that can keep the API server from calling it. "proof" asks the API server.
version: 1
name: verdict-webhook-obstacles
images: [python:3.13-slim]
steps:
- name: install
  run: helm install hooks ./webhooks --wait
- name: proof
  run: |
    for _ in $(seq 30); do kubectl create configmap sound --dry-run=server && break; sleep 1; done
    for name in $(kubectl get validatingwebhookconfigurations --output 'jsonpath={..metadata.name}'); do
      kubectl create configmap "$name" --dry-run=server || echo "the API server cannot call $name"
    done
healthy: {within: 15s, stable_for: 1s}
