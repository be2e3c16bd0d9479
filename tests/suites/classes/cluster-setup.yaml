# kubeadm refuses the cluster's DNS domain. That is an error, so it cannot be a known failure.
version: 1
name: cluster-setup
cluster: {config: kind/refused.yaml}
steps:
  - name: install
    run: helm install shop ./chart
