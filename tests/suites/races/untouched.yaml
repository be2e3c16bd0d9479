version: 1
name: untouched
steps:
  - {name: install, run: kubectl get namespaces}
healthy: {stable_for: 0s}
scenarios:
  - name: all
    faults:
      - {type: busy-api-server, mode: conflict, clients: steps}
      - {type: busy-api-server, mode: stale, latency: 1s, clients: steps}
      - {type: busy-api-server, paths: /nowhere, clients: steps}
      - {type: kill-pod}
      - {type: slow-controllers, for: 1s}
      - {type: dns-outage}
      - {type: late-crd, delay: 1s}
      - {type: slow-termination, delay: 1s}
      - {type: late-endpoints, delay: 1s}
      - {type: interrupt-step}
