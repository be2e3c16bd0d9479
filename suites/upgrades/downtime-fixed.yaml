# A readiness probe and a preStop hook make the rollout seamless.
version: 1
name: downtime-fixed
images: [nginx:1.27]
steps:
  - name: install
    run: helm install web ./web --wait
  - name: ask
    run: until kubectl get --raw /api/v1/namespaces/default/services/web:80/proxy/ >/dev/null; do sleep 0.5; done
    timeout: 1m
  - name: upgrade
    run: helm upgrade web ./web --wait --set release=1.1
    expect: {max_downtime: 0s}
healthy: {stable_for: 1s}
