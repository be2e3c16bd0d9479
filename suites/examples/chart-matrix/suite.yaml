# A chart tested with each of its values files, as chart-testing does, and then uninstalled.
version: 1
name: chart-matrix

# One variant for each file, with its own baseline and its own names in the reports. All share one cluster.
# A step sees the file's path as $values.
matrix:
  values: chart/ci/*-values.yaml

images:
  - nginx:1.27

steps:
  # `upgrade --install` is safe to run twice. That matters: after a failure, the step is retried to see
  # whether the install can recover.
  - name: install
    run: helm upgrade --install site ./chart --values "$values" --wait --timeout 2m

healthy:
  within: 30s
  stable_for: 2s
  run: kubectl get --raw /api/v1/namespaces/default/services/site:http/proxy/ | grep nginx

# Runs after the health check, and is judged too. Whatever it leaves behind is listed.
teardown:
  - name: uninstall
    run: helm uninstall site --ignore-not-found --wait --timeout 2m

scenarios:
  - name: slow-pull
    faults:
      - {type: slow-image-pull, delay: 3s}

  # Only one variant has a load balancer. A fault that hits nothing is `inconclusive`, unless told to skip.
  - name: slow-load-balancer
    faults:
      - {type: slow-load-balancer, delay: 5s}
    if_not_hit: skip
