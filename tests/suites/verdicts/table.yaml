# One scenario for each row of the table of verdicts. None starts a pod.
version: 1
name: table
steps:
  - name: previous
    precondition: true
    run: kubectl version && [ "$UNKIND_SCENARIO" != precondition ]
  - name: install
    timeout: 3s
    run: |
      case $UNKIND_SCENARIO in
        flaky) [ "$UNKIND_ATTEMPT" != 2 ] ;;
        known | other-class) exit 1 ;;
        bytes) printf '\e[31mred\0 \xff\xfe ]]> <b>&\n::error::made up\n'; exit 1 ;;
        hangs) sleep 600 ;;
      esac
healthy: {stable_for: 0s}
scenarios:
  - {name: flaky, repeat: 3}
  - {name: known, known_failure: unknown}
  - {name: other-class, known_failure: crash-loop}
  - {name: fixed-since, known_failure: crash-loop}
  - {name: bytes}
  - {name: hangs}
  - {name: precondition}
  - {name: no-service, faults: [{type: slow-load-balancer, delay: 1s}]}
  - {name: precondition-is-spared, faults: [{type: busy-api-server}], if_not_hit: skip}
