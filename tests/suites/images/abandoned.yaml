# The kubelet goes on with the pull of a pod that is deleted. That image must not turn up in the next attempt.
# The test saves the archive, whose image takes longer to pull than a reset takes.
version: 1
name: abandoned
images: [{archive: large.tar}]
steps:
  - name: install
    run: |
      [ "$UNKIND_SCENARIO" != baseline ] || exit 0
      on_node=$(docker exec "$KIND_CLUSTER_NAME-control-plane" sh -c 'ctr -n k8s.io leases list; ctr -n k8s.io images list')
      if grep -E 'gc.expire|example.test/large' <<<"$on_node"; then exit 1; fi
      kubectl run app --image example.test/large:1 -- sleep 600
      until kubectl get events --output jsonpath='{.items[*].reason}' | grep -E 'Pulling|Pulled'; do sleep 0.2; done
      # Its own pull reaches the proxy in this time.
      sleep 3
    timeout: 2m
healthy: {stable_for: 0s, ignore: pod/default/app}
scenarios:
  - {name: left-pulling, faults: [{type: slow-image-pull, delay: 1h}]}
  - {name: next, faults: [{type: slow-image-pull, delay: 1h}]}
