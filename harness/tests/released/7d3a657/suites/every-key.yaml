version: 1
name: every-key
x-busy: &busy {type: busy-api-server, clients: pods, for: 20s}
matrix:
  values: ci/*-values.yaml
  tag: [1.10]
env:
  IMAGE: example.test/ledger:${tag}
  LITERAL: $${kept}
cluster: {config: kind.yaml, name: ledger, load_balancer: yes, reset: recreate}
images:
  - ${IMAGE}
  - {name: "busybox:1.37", preload: true}
setup:
  - kubectl apply -f prerequisites/
  - {name: issuer, run: ./issuer.sh, timeout: 1.5m}
steps:
  - {name: previous, run: ./install.sh 1.0, precondition: true, healthy: true}
  - name: upgrade
    run: |
      helm upgrade ledger ./chart -f "$values"
      kubectl rollout status deployment/ledger
    retry: helm rollback ledger
    timeout: 6m
teardown:
  - {run: helm uninstall ledger, retry: "true"}
healthy:
  within: 1m30s
  stable_for: 500ms
  conditions: [{resource: ledgers.example.test, type: Available}]
  ignore: pod/default/debug-*
  run: ./smoke-test.sh
  max_restarts: "2"
repeat: 2
known_failure: crash-loop
scenarios:
  - {name: errors, faults: *busy, repeat: 3, known_failure: api-server-unavailable}
  - {name: resets, faults: {<<: *busy, mode: RESET}}
  - name: api
    faults:
      - {type: busy-api-server, status: 503, rate: 50%, clients: steps, workloads: step/upgrade, verbs: [get, list], resources: pods/log}
      - {type: busy-api-server, mode: slow, latency: 2s, during: upgrade}
      - {type: busy-api-server, mode: throttle, during: [upgrade, teardown-1]}
  - name: network
    if_not_hit: skip
    faults:
      - {type: slow-load-balancer, delay: never, services: [front, shop/*]}
      - {type: held-port, port: 53, protocol: udp, nodes: workers}
  - name: nodes
    faults:
      - {type: same-node, during: upgrade}
      - {type: slow-node, cpus: 250m, nodes: [worker2]}
      - {type: slow-image-pull, delay: 3s, bandwidth: 10Mbit/s, images: "nginx:1.*"}
  - {name: refused, faults: [{type: slow-image-pull, rate_limited: true}]}
