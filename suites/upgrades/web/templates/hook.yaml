apiVersion: v1
kind: ConfigMap
metadata:
  name: web-bootstrap
  annotations:
    helm.sh/hook: pre-install
    {{- if not .Values.hookThatStays }}
    helm.sh/hook-delete-policy: hook-succeeded
    {{- end }}
data: {seed: "1"}
