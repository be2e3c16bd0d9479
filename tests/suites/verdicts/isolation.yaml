# The test gives this run a kubeconfig, and variables, that lead to another cluster.
version: 1
name: isolation
steps:
  - name: look
    run: |
      [ "$(kubectl config current-context)" = "kind-$KIND_CLUSTER_NAME" ]
      [ "$(env -u KUBECONFIG kubectl config current-context)" = "kind-$KIND_CLUSTER_NAME" ]
      [ "$(grep -c production ~/.kube/config "$KUBECONFIG" | grep -vc ':0$')" = 0 ]
      [ -z "${HELM_KUBEAPISERVER:-}${HELM_KUBECONTEXT:-}" ]
      [ ! -e ~/notes ]
      [ "$(cat "$UNKIND_REAL_HOME/notes")" = mine ]
      [ "$UNKIND_ARCH" = "$(kubectl get nodes -o 'jsonpath={.items[0].status.nodeInfo.architecture}')" ]
      [ -z "$(kubectl config view -o 'jsonpath={.contexts[0].context.namespace}')" ]
      helm list
      kubectl config set-context --current --namespace elsewhere
repeat: 2
healthy: {stable_for: 0s}
