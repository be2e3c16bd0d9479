# No node has a thousand cores.
version: 1
name: unschedulable
known_failure: unschedulable
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --set container.resources.requests.cpu=1000
      kubectl rollout status deployment/shop-web --timeout 3s
