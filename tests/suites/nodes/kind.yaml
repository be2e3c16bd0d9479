kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking: {kubeProxyMode: nftables}
nodes: [{role: control-plane}, {role: worker}, {role: worker}]
