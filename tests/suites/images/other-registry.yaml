# The test starts the registry, and gives its address.
version: 1
name: other-registry
env: {REGISTRY: '${OTHER_REGISTRY}'}
steps:
  - name: install
    run: |
      kubectl create secret docker-registry login --docker-server "$REGISTRY" --docker-username robot --docker-password open-sesame
      secrets='[{"name": "login"}]'
      [ "$UNKIND_SCENARIO" != no-login ] || secrets='[]'
      image=app:$UNKIND_SCENARIO
      [ "$UNKIND_SCENARIO" != endless ] || image=endless:1
      [ "$UNKIND_SCENARIO" != overloaded ] || image=overloaded:1
      kubectl run app --image "$REGISTRY/$image" --overrides "{\"spec\": {\"imagePullSecrets\": $secrets}}" -- sleep 600
  - name: wait
    run: |
      case $UNKIND_SCENARIO in
        no-login | rate-limited | overloaded) kubectl wait pod/app --for 'jsonpath={.status.containerStatuses[0].state.waiting.message}' --timeout 1m
          kubectl wait pod/app --for condition=Ready --timeout 1s ;;
        too-narrow | endless)
          its=reason=Pulling,involvedObject.uid=$(kubectl get pod app --output 'jsonpath={.metadata.uid}')
          until kubectl get events --field-selector "$its" --output name | grep .; do sleep 0.2; done
          kubectl wait pod/app --for condition=Ready --timeout 5s ;;
      esac
    timeout: 2m
healthy: {within: 1m, stable_for: 0s}
scenarios:
  - {name: delayed, faults: [{type: slow-image-pull, delay: 1s}]}
  # After the others have pulled the same layers, so it also shows that they were evicted.
  - {name: too-narrow, faults: [{type: slow-image-pull, bandwidth: 10KB/s}]}
  - {name: freed, faults: [{type: slow-image-pull, delay: 1h, for: 1s}]}
  - {name: rate-limited, faults: [{type: slow-image-pull, rate_limited: true}]}
  - {name: no-login}
  - {name: overloaded}
  - {name: endless}
  - {name: after-endless, faults: [{type: slow-image-pull, delay: 1s}]}
