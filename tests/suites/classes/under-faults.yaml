# Each scenario has the flaw of the suite that it is named after, and a fault that hits and does no harm.
# One suite holds them all, since scenarios run only after a baseline that passes.
version: 1
name: under-faults
images: [busybox:1.37]
steps:
  - name: install
    run: |
      install() { helm install shop ./chart "$@"; }
      probe=container.readinessProbe.httpGet.port=8080 wait=${POD_WAIT:-10s}
      case $UNKIND_SCENARIO in
        baseline) install --wait --timeout 1m ;;
        load-balancer-pending)
          install --wait=legacy --timeout 8s \
            --set service.type=LoadBalancer,service.loadBalancerClass=example.test/cloud ;;
        unschedulable)
          install --set container.resources.requests.cpu=1000
          kubectl rollout status deployment/shop-web --timeout 3s ;;
        config-missing)
          install --wait --timeout "$wait" --set 'container.envFrom[0].secretRef.name=database,service.type=LoadBalancer' ;;
        config-missing-account) install --wait --timeout 3s --set pod.serviceAccountName=clerk ;;
        crd-missing) kubectl apply -f manifests/monitor.yaml ;;
        oom-killed)
          install --wait --timeout "$wait" --set "container.resources.limits.memory=32Mi,script=exec sort /dev/zero,$probe" ;;
        dns-failure)
          install --wait --timeout "$wait" \
            --set "pod.hostNetwork=true,script=wget -q http://kubernetes.default.svc.cluster.local,$probe" ;;
        crash-loop)
          install --rollback-on-failure --timeout "$wait" --set "script=exec httpd -f -p 8080 -c /etc/shop.conf,$probe" ;;
        probe-failing)
          install --wait --timeout "$wait" --set service.type=LoadBalancer \
            --set-json 'container.readinessProbe={"httpGet": {"port": 8080, "path": "/healthz"}, "periodSeconds": 1}' ;;
        failed-pods-left) install --wait --timeout 1m --set migrate='cat /migrations/001.sql' ;;
        invalid-manifest) install --set image= ;;
      esac
healthy: {stable_for: 0}
x-faults:
  - &slow-api {type: busy-api-server, mode: slow, latency: 50ms}
  - &throttled {type: busy-api-server, mode: throttle, for: 1s}
  - &slow-pull {type: slow-image-pull, delay: 1s}
  - &slow-address {type: slow-load-balancer, delay: 2s}
scenarios:
  - {name: load-balancer-pending, known_failure: load-balancer-pending, faults: *slow-pull}
  - {name: unschedulable, known_failure: unschedulable, faults: *throttled}
  - {name: config-missing, known_failure: config-missing, faults: *slow-address}
  - {name: config-missing-account, known_failure: config-missing, faults: *slow-api}
  - {name: crd-missing, known_failure: crd-missing, faults: *throttled}
  - {name: oom-killed, known_failure: oom-killed, faults: *slow-api}
  - {name: dns-failure, known_failure: dns-failure, faults: {type: held-port, port: 9100}}
  - {name: crash-loop, known_failure: crash-loop, faults: *slow-pull}
  - {name: probe-failing, known_failure: probe-failing, faults: [*slow-address, *throttled]}
  - {name: failed-pods-left, known_failure: failed-pods-left, faults: [*slow-pull, *slow-api]}
  - {name: invalid-manifest, known_failure: invalid-manifest, faults: *throttled}
