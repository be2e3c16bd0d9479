apiVersion: v1
kind: ConfigMap
metadata:
  name: program
data:
  main.py: {{ .Files.Get "main.py" | quote }}
  mode: full
---
apiVersion: example.test/v1
kind: Component
metadata:
  name: packages
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lifecycle
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lifecycle
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
  - {kind: ServiceAccount, name: lifecycle}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lifecycle
spec:
  selector:
    matchLabels: {app: lifecycle}
  template:
    metadata:
      labels: {app: lifecycle}
    spec:
      serviceAccountName: lifecycle
      containers:
        - name: main
          image: python:3.13-slim
          command: [python3, -u, /program/main.py]
          env:
            - {name: RETRY, value: {{ .Values.retry | quote }}}
            - {name: CATALOG, value: {{ .Values.catalog | quote }}}
          volumeMounts:
            - {name: program, mountPath: /program}
      volumes:
        - name: program
          configMap: {name: program}
