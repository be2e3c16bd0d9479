# Installs and upgrades a small Helm chart five times: once in peace, then under four faults.
# It survives two of them. The other two find real flaws, and unkind says what they are.
#
#   unkind run suites/demo.yaml
version: 1
name: demo

# The nodes pull these from a registry beside the cluster.
images:
  - busybox:1.37
  - curlimages/curl:8.11.1

# Ordinary commands, run in this folder against a cluster made for the purpose.
steps:
  - name: install
    run: |
      helm upgrade --install shop ./demo --set version=1.0
      kubectl rollout status deployment/shop --timeout 2m
      kubectl wait service/shop --for 'jsonpath={.status.loadBalancer.ingress}' --timeout 10s
  - name: upgrade
    run: helm upgrade shop ./demo --set version=1.1 --wait --timeout 2m

# Exit 0 is not enough: all that the steps made must be healthy, and the new version must answer.
healthy:
  within: 15s
  stable_for: 2s
  run: kubectl get --raw /api/v1/namespaces/default/services/shop:http/proxy/ | grep 'shop 1.1'

# A scenario with no faults, `baseline`, always runs first.
scenarios:
  # Survived: the steps allow time for slow pulls.
  - name: slow-pull
    faults:
      - {type: slow-image-pull, delay: 3s}

  # Survived: the node agent carries on without its metrics port.
  - name: held-port
    faults:
      - {type: held-port, port: 9100}

  # A flaw: the install allows the address 10s, and a cloud can take minutes.
  # `known_failure` records a bug that is not fixed yet. Without it, the run exits 1.
  - name: slow-load-balancer
    faults:
      - {type: slow-load-balancer, delay: 3m}
    known_failure: load-balancer-pending

  # A flaw: the upgrade's migration hook calls the API server once, and gives up if that fails.
  - name: busy-api-server
    faults:
      - {type: busy-api-server, clients: pods, during: upgrade}
    known_failure: api-server-unavailable
