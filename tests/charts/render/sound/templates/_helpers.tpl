{{- define "shop.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}
