# The Service asks for a load balancer that the cluster does not have. Only Helm's legacy wait looks for an address.
version: 1
name: load-balancer-pending
known_failure: load-balancer-pending
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --wait=legacy --timeout 8s \
        --set service.type=LoadBalancer,service.loadBalancerClass=example.test/cloud
