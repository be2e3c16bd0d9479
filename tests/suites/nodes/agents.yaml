version: 1
name: agents
cluster: {config: kind.yaml}
images: [python:3.13-slim]
steps:
  - name: install
    run: kubectl apply -f agent.yaml && kubectl rollout status daemonset/agent --timeout 2m
  - name: look
    run: |
      met=$(for pod in $(kubectl get pods -o name); do
        [ -z "$(kubectl logs "$pod")" ] || kubectl get "$pod" -o 'jsonpath={.spec.nodeName}'
      done)
      [ "${met#"$KIND_CLUSTER_NAME"-}" = "$([ "$UNKIND_SCENARIO" = baseline ] || echo worker2)" ]
healthy: {stable_for: 0s}
scenarios:
  - name: combined
    faults:
      - {type: held-port, port: 8125, protocol: udp, nodes: worker2, for: 8s}
      - {type: busy-api-server, clients: pods, mode: slow, latency: 100ms}
      - {type: slow-node, cpus: 0.2, nodes: worker, for: 1s}
