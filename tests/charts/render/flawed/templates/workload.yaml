apiVersion: apps/v1
kind: {{ .Values.kind }}
metadata:
  name: shop
  namespace: {{ include "shop.namespace" . }}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  {{- if eq .Values.kind "StatefulSet" }}
  serviceName: shop
  {{- end }}
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
      annotations:
        {{- range $key, $value := .Values.podAnnotations }}
        {{ $key }}: {{ $value }}
        {{- end }}
    spec:
      containers:
        - name: shop
          image: busybox:1.37
          ports: [{name: http, containerPort: 8080}]
          args:
            - serve
            {{- if gt .Values.workers 1.0 }}
            - --parallel
            {{- end }}
            {{- if .Values.tls.enabled }}
            - --tls
            {{- range .Values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
            {{- end }}
          {{- if .Values.probes | default true }}
          readinessProbe: {tcpSocket: {port: http}}
          {{- end }}
          {{- with .Values.env }}
          env:
            {{- range $name, $value := .Values.env }}
            - {name: {{ $name | quote }}, value: {{ $value | quote }}}
            {{- end }}
          {{- end }}
        {{- with .Values.sidecars }}
        {{- toYaml . | nindent 6 }}
        {{- end }}
      {{- with .Values.dnsConfig }}
  dnsConfig: {{ toJson . }}
      {{- end }}
