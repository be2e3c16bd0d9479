apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pod-network
resources:
  - rbac.yaml
  - daemonset.yaml
configMapGenerator:
  - name: pod-network
    files: [configure.sh]
