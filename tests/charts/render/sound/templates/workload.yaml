apiVersion: apps/v1
kind: {{ .Values.kind }}
metadata:
  name: shop
  namespace: {{ include "shop.namespace" . }}
spec:
  replicas: {{ .Values.replicas }}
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
        {{ $key }}: {{ $value | quote }}
        {{- end }}
    spec:
      containers:
        - name: shop
          image: busybox:1.37
          ports: [{name: http, containerPort: 8080}]
          args:
            - serve
            {{- if gt (int .Values.workers) 1 }}
            - --parallel
            {{- end }}
            {{- if .Values.tls.enabled }}
            - --tls
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          {{- if .Values.probes }}
          readinessProbe: {tcpSocket: {port: http}}
          {{- end }}
          {{- with .Values.env }}
          env:
            {{- range $name, $value := . }}
            - {name: {{ $name | quote }}, value: {{ $value | quote }}}
            {{- end }}
          {{- end }}
        {{- with .Values.sidecars }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.dnsConfig }}
      dnsConfig: {{ toJson . }}
      {{- end }}
