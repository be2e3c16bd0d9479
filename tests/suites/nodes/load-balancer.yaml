version: 1
name: load-balancer
cluster: {config: kind.yaml}
images: [python:3.13-slim]
steps:
  - name: install
    run: sed "s/CLUSTER/$KIND_CLUSTER_NAME/; s/NODE/worker/" echo.yaml | kubectl apply -f -
    healthy: true
  - name: expose
    run: |
      kubectl patch service echo -p '{"spec": {"type": "LoadBalancer", "externalTrafficPolicy": "Local"}}'
      kubectl wait service/echo --for 'jsonpath={.status.loadBalancer.ingress}' --timeout 1m
      ./answers.sh worker
  - name: move
    run: |
      sed "s/CLUSTER/$KIND_CLUSTER_NAME/; s/NODE/worker2/; /^---/,\$d" echo.yaml | kubectl apply -f -
      kubectl wait pod/echo-worker2 --for condition=Ready --timeout 2m
      kubectl delete pod echo-worker
      ./answers.sh worker2
  - name: hide
    run: |
      kubectl patch service echo -p '{"spec": {"type": "ClusterIP", "externalTrafficPolicy": null}}'
healthy: {stable_for: 0s}
