# A patient install under all the races at once.
version: 1
name: together
images: [python:3.13-slim, curlimages/curl:8.11.1]
env:
  RACES: ../../../suites/races
steps:
  - name: prepare
    run: |
      trap 'touch "$HOME/was-asked-to-stop"; exit 1' TERM
      kubectl create namespace old
      kubectl create configmap settings
    retry: |
      test -e "$HOME/was-asked-to-stop"
      kubectl create configmap settings
  - name: install
    timeout: 5m
    run: |
      kubectl apply --filename "$RACES/crd-then-resource/crd.yaml"
      helm install certs "$RACES/chart" --set program=webhook,hook=true,fixed=true
      until kubectl create configmap issuer; do sleep 1; done
      until kubectl apply --filename "$RACES/crd-then-resource/gadget.yaml"; do sleep 1; done
teardown:
  - name: remove
    run: |
      helm uninstall certs
      kubectl delete namespace/old configmap/settings crd/gadgets.example.test --wait=false
      kubectl wait pods --selector app=certs --for delete --timeout 3m
      kubectl wait namespace/old configmap/settings crd/gadgets.example.test --for delete --timeout 3m
healthy: {stable_for: 0s}
scenarios:
  - name: all
    faults:
      - {type: interrupt-step, during: prepare}
      - {type: slow-controllers, for: 2s, during: install}
      - {type: late-crd, delay: 2s}
      - {type: late-endpoints, delay: 2s, services: certs}
      - {type: kill-pod, workloads: deployment/certs, times: 2}
      - {type: dns-outage, for: 2s, workloads: job/certs-register}
      - {type: slow-termination, delay: 1s, resources: configmaps}
