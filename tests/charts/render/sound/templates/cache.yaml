apiVersion: v1
kind: ConfigMap
metadata:
  name: cache
  namespace: {{ include "shop.namespace" . }}
  {{- with .Values.cache.labels }}
  labels: {{ toJson . }}
  {{- end }}
  {{- with .Values.cache.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
