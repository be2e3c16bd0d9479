{{- if .Values.budget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shop
  namespace: {{ include "shop.namespace" . }}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: shop}
{{- end }}
