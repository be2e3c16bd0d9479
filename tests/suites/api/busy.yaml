# Each scenario's step asserts what its callers must get. `spared` comes from `setup`.
version: 1
name: busy
images: [alpine/kubectl:1.34.1, nginx:1.27]
setup:
  - run: source clients.sh; start spared; kubectl wait pod/spared --for condition=Ready --timeout 2m
steps:
  - name: start
    run: |
      source clients.sh
      start one
      start two host
      kubectl wait pod/one pod/two --for condition=Ready --timeout 2m
  - name: call
    run: |
      source clients.sh
      case $UNKIND_SCENARIO in
        modes)
          expect one 500 /api/v1/pods
          expect two 500 /api/v1/pods
          expect spared 403 /api/v1/pods
          expect one 403 /api/v1/pods/x
          expect one 503 /api/v1/secrets
          expect two 403 /api/v1/secrets
          expect one 504 /apis/apps/v1/deployments
          expect one 4291 /api/v1/services --write-out '%{http_code}%header{retry-after}'
          expect one 000 /api/v1/nodes --http2
          expect one 000 /api/v1/nodes --http1.1
          expect one 000 /api/v1/configmaps --max-time 1
          expect one 403 /api/v1/configmaps
          kubectl get pods
          if kubectl get leases; then exit 1; fi
          expect one 403 /apis/coordination.k8s.io/v1/leases
          ;;
        each-its-own-time)
          expect one 500 /version
          sleep 1
          expect one 200 /version
          expect two 500 /version
          ;;
        half)
          for _ in {1..12}; do kubectl get --raw /version >/dev/null 2>&1 && printf . || printf x; done >>luck
          echo >>luck
          ;;
        around)
          expect two 500 /version
          SERVER=https://$(kubectl get nodes -o 'jsonpath={.items[0].status.addresses[0].address}'):6443 expect one 200 /version
          ;;
      esac
healthy:
  stable_for: 0s
  run: kubectl get leases
scenarios:
  - name: modes
    faults:
      - {type: busy-api-server, during: call, clients: pods, resources: pods, verbs: list}
      - {type: busy-api-server, during: call, status: 503, resources: secrets, workloads: one}
      - {type: busy-api-server, during: call, status: 504, resources: deployments.apps}
      - {type: busy-api-server, during: call, mode: throttle, resources: services}
      - {type: busy-api-server, during: call, mode: reset, resources: nodes}
      - {type: busy-api-server, during: call, mode: slow, latency: 2s, resources: configmaps}
      - {type: busy-api-server, during: call, clients: steps, resources: leases}
  - name: each-its-own-time
    faults: [{type: busy-api-server, clients: pods, for: 1s}]
  - name: half
    faults: [{type: busy-api-server, during: call, rate: 0.5}]
  - name: around
    faults: [{type: busy-api-server, clients: pods}]
