apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-web
spec:
  {{- toYaml .Values.deployment | nindent 2 }}
  selector:
    matchLabels: {app: {{ .Values.app }}}
  template:
    metadata:
      labels: {app: {{ .Values.app }}}
    spec:
      {{- toYaml .Values.pod | nindent 6 }}
      containers:
        - image: {{ required "image must be set" .Values.image }}
          command: [sh, -ec, {{ quote .Values.script }}]
          {{- toYaml .Values.container | nindent 10 }}
{{- with .Values.service }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $.Release.Name }}-web
spec:
  {{- toYaml . | nindent 2 }}
  selector: {app: {{ $.Values.app }}}
  ports: [{port: 80, targetPort: 8080}]
{{- end }}
