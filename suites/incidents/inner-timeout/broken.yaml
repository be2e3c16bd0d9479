# Juju's bootstrap was allowed 30 minutes, but waited only a built-in 3 for the address of its
# controller's Service. OpenStack delivered the load balancer some 20 seconds too late.
#
# This twin gives the address 10s of the 300s allowed, and fails as load-balancer-pending.
# To move that limit, set ADDRESS_WAIT (in seconds) in the environment of unkind.
version: 1
name: inner-timeout-broken
images:
  - busybox:1.37
steps:
  - name: bootstrap
    run: ./bootstrap.sh --timeout 300s
healthy:
  within: 1m
  stable_for: 1s
scenarios:
  - name: slow-load-balancer
    faults:
      - {type: slow-load-balancer, delay: 20s}
