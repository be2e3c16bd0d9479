version: 1
name: new-keys
secrets: [LICENCE]
cluster: {config: kind.yaml}
steps:
  - {name: install, run: ./install.sh, healthy: true}
  - name: upgrade
    run: ./install.sh
    expect: {max_downtime: 500ms, keeps_data: true, no_changes: true}
  - {name: restart, action: restart-workloads}
  - {name: drain, action: drain-nodes, expect: {max_downtime: 0s}}
  - {name: reboot, action: restart-nodes}
teardown:
  - {name: remove, run: ./remove.sh, expect: {no_leftovers: true}}
healthy: {strict: true, ignore: [deploy/shop/web-*, pvc/backup]}
known_failure: security-context
scenarios:
  - name: api
    faults:
      - {type: busy-api-server, paths: /version, times: 1}
      - {type: busy-api-server, mode: conflict}
      - {type: busy-api-server, mode: stale, latency: 2s}
  - name: races
    known_failure: waited-too-early
    faults:
      - {type: late-endpoints, delay: 3s, services: front}
      - {type: late-crd, delay: 2s}
      - {type: slow-controllers, for: 10s}
      - {type: slow-termination, delay: 3s, resources: [configmaps, jobs.batch]}
  - name: accidents
    faults:
      - {type: kill-pod, when: ready, after: 1s, times: 2, workloads: deployment/web}
      - {type: interrupt-step, after_writes: 3, signal: KILL, during: upgrade}
      - {type: dns-outage, for: 5s, workloads: job/*}
