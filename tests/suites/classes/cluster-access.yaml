# The script names a context that the kubeconfig lacks.
version: 1
name: cluster-access
known_failure: cluster-access
steps:
  - name: install
    run: helm install shop ./chart --kube-context staging
