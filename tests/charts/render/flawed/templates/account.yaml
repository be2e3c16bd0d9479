apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop
  {{- with .Values.account.annotations }}
  annotations:
    {{ toYaml . }}
  {{- end }}
