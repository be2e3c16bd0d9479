# Each scenario takes a proxy out of the way for good before its fault is armed, so this suite runs last.
version: 1
name: then-bypassed
cluster: {config: kind.yaml}
steps:
  - name: bypass
    run: |
      case $UNKIND_SCENARIO in
        pulls) docker exec "$KIND_CLUSTER_NAME-control-plane" rm -r /etc/unkind/first /etc/unkind/last ;;
        api) docker exec "$KIND_CLUSTER_NAME-control-plane" systemctl stop unkind.service ;;
      esac
  - {name: install, run: "true"}
healthy: {stable_for: 0s}
scenarios:
  - name: pulls
    if_not_hit: skip
    faults: [{type: slow-image-pull, during: install, delay: 1s}]
  - name: api
    if_not_hit: skip
    faults: [{type: busy-api-server, during: install}]
