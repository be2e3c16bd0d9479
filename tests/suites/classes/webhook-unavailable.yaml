# A webhook is registered, and nothing serves it.
version: 1
name: webhook-unavailable
known_failure: webhook-unavailable
steps:
  - name: policy
    run: kubectl apply -f manifests/webhook.yaml
  - name: install
    run: helm install shop ./chart --wait --timeout 8s
