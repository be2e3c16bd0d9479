# Two workloads on different nodes, whose new pods would each rather go to the other node.
version: 1
name: placement
cluster: {config: kind.yaml}
images: [busybox:1.37]
steps:
  - name: install
    run: |
      place() {
        kubectl apply -f - <<YAML
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: $1}
      spec:
        selector: {matchLabels: {app: $1}}
        template:
          metadata: {labels: {app: $1}}
          spec:
            terminationGracePeriodSeconds: 0
            containers: [{name: app, image: "busybox:1.37", command: [sleep, "600"]}]
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 100
                    preference: {matchFields: [{key: metadata.name, operator: In, values: [$KIND_CLUSTER_NAME-$2]}]}
      YAML
      }
      declare -f place >"$TMPDIR/place"
      place a worker
      place b worker2
    healthy: true
  - name: upgrade
    run: source "$TMPDIR/place"; place a worker2 & place b worker; wait
    healthy: true
  - name: look
    run: |
      nodes=$(kubectl get pods --sort-by .metadata.name -o 'go-template={{range .items}}{{if not .metadata.deletionTimestamp}}{{.spec.nodeName}} {{end}}{{end}}')
      expected="worker worker2 "
      [ "$UNKIND_SCENARIO" != baseline ] || expected="worker2 worker "
      echo "$nodes"
      [ "${nodes//$KIND_CLUSTER_NAME-/}" = "$expected" ]
      [ -z "$(kubectl get nodes -o 'jsonpath={.items[*].spec.unschedulable}')" ]
healthy: {stable_for: 0s}
scenarios:
  - {name: same-node, faults: [{type: same-node, during: upgrade}]}
