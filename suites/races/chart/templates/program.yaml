apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  {{- (.Files.Glob "programs/*.py").AsConfig | nindent 2 }}
{{- if .Values.program }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
        - name: main
          image: python:3.13-slim
          command: [python3, -u, /programs/{{ .Values.program }}.py]
          env:
            - {name: FIXED, value: {{ .Values.fixed | quote }}}
          volumeMounts:
            - {name: programs, mountPath: /programs}
            - {name: tls, mountPath: /tls}
          readinessProbe:
            tcpSocket: {port: 8443}
            periodSeconds: 1
            timeoutSeconds: 5
      volumes:
        - name: programs
          configMap: {name: {{ .Release.Name }}}
        - name: tls
          secret: {secretName: {{ .Release.Name }}-tls, optional: true}
{{- end }}
