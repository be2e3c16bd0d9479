apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop
  namespace: {{ include "shop.namespace" . }}
  {{- with .Values.account.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
