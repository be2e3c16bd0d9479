# An upgrade deleted a LoadBalancer Service and created it again. In a cloud the old one stayed until its load
# balancer was gone, and the new one was refused.
#
# This twin waits for the deletion.
version: 1
name: reinstall-fixed
steps:
  - name: install
    run: kubectl create service loadbalancer gateway --tcp 80
  - name: upgrade
    run: |
      kubectl delete service gateway
      kubectl create service loadbalancer gateway --tcp 80
healthy: {stable_for: 0s}
scenarios:
  - name: slow-termination
    faults:
      - {type: slow-termination, delay: 5s, during: upgrade}
