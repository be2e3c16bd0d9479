# A script applied a CRD and then an object of its kind. Where the API server was slow to establish the CRD, kubectl
# said "no matches for kind".
#
# This twin sleeps, and hopes.
version: 1
name: crd-then-resource-broken
steps:
  - name: install
    run: |
      kubectl apply --filename crd.yaml
      sleep 2
      kubectl apply --filename gadget.yaml
healthy: {stable_for: 0s}
scenarios:
  - name: late-crd
    faults:
      - {type: late-crd, delay: 10s}
