# Juju's bootstrap was allowed 30 minutes, but waited only a built-in 3 for the address of its
# controller's Service. OpenStack delivered the load balancer some 20 seconds too late.
#
# This twin waits for the address as long as it was told to, and passes.
version: 1
name: inner-timeout-fixed
images:
  - busybox:1.37
steps:
  - name: bootstrap
    run: ADDRESS_WAIT=configured ./bootstrap.sh --timeout 300s
healthy:
  within: 1m
  stable_for: 1s
scenarios:
  - name: slow-load-balancer
    faults:
      - {type: slow-load-balancer, delay: 20s}
