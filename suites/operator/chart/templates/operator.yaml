apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  main.py: {{ .Files.Get "main.py" | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
rules:
  - {apiGroups: [example.test], resources: [ledgers, ledgers/status], verbs: [list, update]}
  - {apiGroups: [""], resources: [secrets, configmaps], verbs: [get, list, watch, create, patch, delete]}
  {{- if not (hasSuffix "-permission" .Values.flaw) }}
  - {apiGroups: [apps], resources: [deployments], verbs: [create]}
  {{- end }}
  - {apiGroups: [apps], resources: [deployments], verbs: [get, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: ledgers}
  template:
    metadata:
      labels: {app: ledgers}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
        - name: main
          image: python:3.13-slim
          command: [python3, -u, /program/main.py]
          env:
            - {name: FLAW, value: {{ .Values.flaw | quote }}}
            - {name: VERSION, value: {{ .Chart.AppVersion | quote }}}
          volumeMounts:
            - {name: program, mountPath: /program}
      volumes:
        - name: program
          configMap: {name: {{ .Release.Name }}}
