# The new pod gets requests before it listens, and the old one stops while it still gets them.
version: 1
name: downtime-broken
images: [nginx:1.27]
known_failure: downtime
steps:
  - name: install
    run: helm install web ./web --wait --set noProbeOrHook=true
  - name: ask
    run: until kubectl get --raw /api/v1/namespaces/default/services/web:80/proxy/ >/dev/null; do sleep 0.5; done
    timeout: 1m
  - name: upgrade
    run: helm upgrade web ./web --wait --set release=1.1 --set noProbeOrHook=true
    expect: {max_downtime: 0s}
healthy: {stable_for: 1s}
