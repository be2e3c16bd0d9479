kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
# The control plane's folder is writable and the worker's is not.
nodes:
  - role: control-plane
    extraMounts: [{hostPath: ./certs.d, containerPath: /etc/containerd/certs.d}]
  - role: worker
    extraMounts: [{hostPath: ./certs.d, containerPath: /etc/containerd/certs.d, readOnly: true}]
containerdConfigPatches:
  # As kind's guide to a local registry has it. Keeping layers would make containerd 2.1 read the path as one folder.
  - |
    [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = "/etc/containerd/certs.d"
    [plugins."io.containerd.grpc.v1.cri".containerd]
      discard_unpacked_layers = false
