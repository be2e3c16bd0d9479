# What the downtime probe measures, beside what really happened. `make test-upgrades` runs it.
version: 1
name: downtime
images: [nginx:1.27]
steps:
  - name: install
    run: helm install web ../../../suites/upgrades/web --wait
  - name: disturb
    timeout: 15m
    run: |
      case $UNKIND_SCENARIO in
        baseline)
          docker exec "$KIND_CLUSTER_NAME-control-plane" bash -ec '
            nft "add table ip outage; add chain ip outage out { type filter hook output priority 0; }"
            nft "add rule ip outage out ct original ip daddr $0 ct direction original tcp flags syn reject with tcp reset"
            sleep 3
            nft delete table ip outage' "$(kubectl get service web --output 'jsonpath={.spec.clusterIP}')" ;;
        renumbered) kubectl patch service web --type json --patch '[{"op": "replace", "path": "/spec/ports/0/port", "value": 8080}]' ;;
        undisturbed) sleep 600 ;;
      esac
    expect: {max_downtime: 5s}
healthy: {stable_for: 1s}
scenarios:
  - name: renumbered
  - name: undisturbed
