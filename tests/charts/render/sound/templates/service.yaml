apiVersion: v1
kind: Service
metadata:
  name: shop
  namespace: {{ include "shop.namespace" . }}
  labels:
    chart: {{ .Chart.Version | replace "+" "_" }}
    {{- with .Values.commonLabels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector: {app: shop}
  ports: [{name: http, port: {{ .Values.port }}, targetPort: http}]
