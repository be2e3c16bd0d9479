# Each attempt looks for what the one before it left. The test gives it a home, and a limit of 256 open files.
version: 1
name: leaks
images: [busybox:1.37]
setup:
  - ./crds.sh Widget Plain | kubectl create -f -
  - kubectl wait crd --all --for condition=Established
  - |
    for kind in Widget Plain; do
      echo "{apiVersion: example.test/v1, kind: $kind, metadata: {name: a}, status: {version: old}}" | kubectl create -f -
    done
    kubectl patch widget a --subresource status --type merge -p '{"status": {"version": "old"}}'
    echo setup >~/.config/of-setup
steps:
  - name: prove-clean
    run: |
      set -x
      echo "$KIND_CLUSTER_NAME" >>clusters
      [ "$(ulimit -Sn)" = 256 ]
      [ "$(cat ~/.config/of-setup ~/.config/users ~/.profile | xargs)" = "setup mine mine" ]
      [ "$(kubectl get widget/a plain/a -o 'jsonpath={.items[*].status}')" = '{"version":"old"} {"version":"old"}' ]
      [ "$(kubectl get nodes -o yaml | grep -c example.test)" = 0 ]
      [ "$(kubectl get crds -o name | wc -l)" = 2 ]
      [ -z "$(docker exec "$KIND_CLUSTER_NAME-control-plane" ip route show 192.0.2.0/24)" ]
  - name: install
    run: |
      mkdir ~/.shopctl ~/.config/shopctl
      echo attempt | tee -a ~/.config/of-setup ~/.config/users ~/.profile
      kubectl patch widget a --subresource status --type merge -p '{"status": {"version": "new", "migrated": true}}'
      kubectl patch plain a --type merge -p '{"status": {"version": "new"}}'
      kubectl patch "$(kubectl get nodes -o name)" --subresource status -p \
        '{"status": {"capacity": {"example.test/gpu": "4"}, "conditions": [{"type": "example.test/Set", "status": "True"}]}}'
      case $UNKIND_SCENARIO in
        many-crds) ./crds.sh Kind{1..100}x | kubectl create -f - >/dev/null ;;
        deleted) kubectl delete widget a ;;
        route) kubectl create -f route.yaml ;;
      esac
healthy: {within: 1m, stable_for: 0s}
scenarios: [{name: many-crds}, {name: deleted}, {name: route}, {name: last}]
