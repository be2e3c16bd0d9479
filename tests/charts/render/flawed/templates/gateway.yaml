{{- with .Values.gateway }}{{ if .enabled }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, namespace: {{ include "shop.namespace" $ }}}
spec:
  defaultBackend: {service: {name: gateway, port: {number: 443}}}
  rules:
    {{- range .hosts }}
    - host: {{ . }}
    {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
  namespace: {{ include "shop.namespace" $ }}
  labels:
    {{- if .labels }}
    {{- toYaml .labels | nindent 4 }}
    {{- with .extraLabels }}{{ toYaml . | nindent 4 }}{{ end }}
    {{- end }}
spec:
  ports: [{port: 443}]
  externalIPs: {{ .addresses }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: gateway, namespace: {{ include "shop.namespace" $ }}}
spec:
  selector: {}
  podMetricsEndpoints:
    - path: /metrics
  {{- with .relabelings }}
  relabelings: {{ toJson . }}
  {{- end }}
{{- end }}{{ end }}
