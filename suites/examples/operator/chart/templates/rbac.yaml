apiVersion: v1
kind: ServiceAccount
metadata:
  name: widgets
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: widgets
rules:
  - {apiGroups: [example.test], resources: [widgets, widgets/status], verbs: [list, create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: widgets
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: widgets}
subjects:
  - {kind: ServiceAccount, name: widgets, namespace: {{ .Release.Namespace }}}
