# Nothing serves the aggregated API. kubectl words that as a failure of the API server.
version: 1
name: apiservice-unavailable
known_failure: apiservice-unavailable
steps:
  - name: install
    run: |
      kubectl apply -f manifests/apiservice.yaml
      kubectl wait apiservice v1.gauges.example.test --for condition=Available=false
      kubectl get --raw /apis/gauges.example.test/v1
