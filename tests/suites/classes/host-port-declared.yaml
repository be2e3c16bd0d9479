# Two replicas want one port of the only node.
version: 1
name: host-port-declared
known_failure: host-port-conflict
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --set deployment.replicas=2 \
        --set-json 'container.ports=[{"containerPort": 8080, "hostPort": 8080}]'
      kubectl rollout status deployment/shop-web --timeout 6s
