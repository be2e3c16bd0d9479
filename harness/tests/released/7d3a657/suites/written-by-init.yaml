# yaml-language-server: $schema=unkind.schema.json
# `unkind check` validates this file, and `unkind run` runs it. Paths start at its folder.
version: 1
name: m

# One node, unless a kind config says otherwise.
# cluster:
#   config: kind.yaml

# Images of the local Docker engine, such as those you build. The nodes pull any others themselves.
# images:
#   - example.test/m:dev

steps:
  - name: install
    healthy: true
    run: |
      kubectl create namespace shop --dry-run=client -o yaml |
        kubectl apply --server-side --field-manager unkind -f -
      kubectl apply --server-side --recursive -f ./m
      kubectl get --recursive -f ./m --no-headers \
        -o custom-columns=:kind,:metadata.namespace,:metadata.name |
        while read -r kind namespace name; do
          [[ $kind =~ ^(Deployment|StatefulSet|DaemonSet)$ ]] || continue
          kubectl rollout status -n "$namespace" "$kind/$name" --timeout 5m
        done

  # An upgrade to the same version replaces no pod, so this restarts each workload as well.
  - name: upgrade
    run: |
      kubectl create namespace shop --dry-run=client -o yaml |
        kubectl apply --server-side --field-manager unkind -f -
      kubectl apply --server-side --recursive -f ./m
      kubectl get --recursive -f ./m --no-headers \
        -o custom-columns=:kind,:metadata.namespace,:metadata.name |
        while read -r kind namespace name; do
          [[ $kind =~ ^(Deployment|StatefulSet|DaemonSet)$ ]] || continue
          kubectl rollout restart -n "$namespace" "$kind/$name"
          kubectl rollout status -n "$namespace" "$kind/$name" --timeout 5m
        done

# Exit 0 is not enough: all that the steps created or changed must become healthy and stay so.
healthy:
  within: 2m
  stable_for: 5s
  # run: ./smoke-test.sh

# A baseline with no faults runs first. `unkind explore` finds the faults that matter here.
scenarios:
  - name: slow-pulls
    faults:
      - {type: slow-image-pull, delay: 10s}
    if_not_hit: skip
  # If the pods call the API server, do they try again when it is busy?
  # - name: busy-api-server
  #   faults:
  #     - {type: busy-api-server, clients: pods, for: 20s}
  # Do the deadlines and probes hold on a slow machine?
  # - name: slow-node
  #   faults:
  #     - {type: slow-node, cpus: 0.25}
  # Can a new pod start beside the old one? This needs a kind config with two workers.
  # - name: same-node
  #   faults:
  #     - {type: same-node, during: upgrade}
