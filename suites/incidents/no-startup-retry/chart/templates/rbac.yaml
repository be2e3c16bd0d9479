apiVersion: v1
kind: ServiceAccount
metadata:
  name: lifecycle
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lifecycle
rules:
  - {apiGroups: [apps], resources: [deployments], verbs: [create, patch]}
  - {apiGroups: [example.test], resources: [components/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lifecycle
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lifecycle}
subjects:
  - {kind: ServiceAccount, name: lifecycle, namespace: {{ .Release.Namespace }}}
