# The chart that `helm create` writes. The test makes it.
version: 1
name: helm-create
images: [nginx:1.16.0, nginx:1.27]
steps:
  - name: install
    run: helm install web ./web --set service.type=LoadBalancer --wait --timeout 2m
  - name: upgrade
    run: |
      tag=1.27
      [ "$UNKIND_SCENARIO" != mistyped ] || tag=1.27 repository=example.invalid/ngnix
      helm upgrade web ./web --reuse-values --set image.tag=$tag --set image.repository="${repository:-nginx}"
healthy:
  within: 20s
  stable_for: 0s
  run: curl --fail --max-time 3 "http://$(kubectl get service web -o 'jsonpath={.status.loadBalancer.ingress[0].ip}')"
scenarios:
  - name: slow
    faults:
      - {type: slow-load-balancer, delay: 6s, services: web}
      - {type: slow-image-pull, delay: 1s, images: 'nginx:1.27'}
  - name: mistyped
    faults:
      - {type: busy-api-server, mode: throttle, for: 1s, during: upgrade}
