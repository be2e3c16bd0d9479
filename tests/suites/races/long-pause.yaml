# Longer than the controller manager's lease, and than the time after which a silent node is NotReady.
version: 1
name: long-pause
steps:
  - name: pause
    run: |
      kubectl get nodes --output jsonpath='{..conditions[?(@.type=="Ready")].lastTransitionTime}' >"$HOME/before"
      kubectl create namespace shop
      kubectl wait serviceaccount/default --namespace shop --for create --timeout 3m
      [ "$UNKIND_SCENARIO" = baseline ] || [ "$SECONDS" -ge 60 ]
  - name: look
    run: |
      kubectl get nodes --output jsonpath='{..conditions[?(@.type=="Ready")].lastTransitionTime}' | diff - "$HOME/before"
      kubectl get pods --namespace kube-system --selector component=kube-controller-manager \
        --output jsonpath='{..restartCount}' | grep -x 0
healthy: {stable_for: 0s}
scenarios:
  - name: a-minute
    faults:
      - {type: slow-controllers, for: 1m, during: pause}
