# kind applies this unless disableDefaultCNI is set. It looks for the next two phrases, and then fills in
# the pod subnet and adds CONTROL_PLANE_ENDPOINT to the DaemonSet's environment.
# would you kindly template this file
# would you kindly patch this file
apiVersion: v1
kind: ServiceAccount
metadata: {name: kindnet, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kindnet}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [watch]}
  - {apiGroups: [""], resources: [pods, namespaces], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kindnet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kindnet}
subjects:
  - {kind: ServiceAccount, name: kindnet, namespace: kube-system}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kindnet, namespace: kube-system}
spec:
  selector:
    matchLabels: {app: kindnet}
  template:
    metadata:
      labels: {app: kindnet, k8s-app: kindnet}
    spec:
      serviceAccountName: kindnet
      hostNetwork: true
      tolerations: [{operator: Exists}]
      volumes:
        - {name: config, hostPath: {path: /etc/cni/net.d}}
      containers:
        - name: kindnet-cni
          image: lab.test/add-ons:1
          command: [pod-network]
          env:
            - {name: POD_SUBNET, value: "{{ .PodSubnet }}"}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          securityContext:
            capabilities: {add: [NET_ADMIN, NET_RAW]}
          volumeMounts:
            - {name: config, mountPath: /etc/cni/net.d}
