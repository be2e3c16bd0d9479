{{- $namespace := include "shop.namespace" . }}
{{- with .Values.traps }}
{{- if .unsupported }}{{ fail "that is not supported" }}{{ end }}
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: traps, namespace: {{ $namespace }}}
spec:
  {{- with .minReadySeconds }}
  minReadySeconds: {{ . }}
  {{- end }}
  selector:
    matchLabels: {app: traps}
  template:
    metadata:
      labels: {app: traps}
    spec:
      tolerations:
        - {operator: Exists}
        {{- with .tolerations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      containers:
        - name: traps
          image: busybox:1.37
          imagePullPolicy: {{ .pullPolicy }}
          args:
            {{- range .listeners }}
            - --trusted={{ join "," .trusted }}
            {{- end }}
          ports:
            - containerPort: {{ .settings.port | default 4900 }}
          {{- if and .probe.tcpSocket (eq (toString .probe.tcpSocket.port) "81") }}
          # The old port.
          {{- end }}
          {{- with .probe }}
          livenessProbe: {{ toJson . }}
          {{- end }}
          envFrom:
            - configMapRef: {name: {{ $.Release.Name }}-traps}
            {{- with .existingSecret }}
            - secretRef: {name: {{ . }}}
            {{- end }}
          volumeMounts: {{ toJson .extraVolumeMounts }}
      volumes: {{ toJson .extraVolumes }}
---
apiVersion: v1
kind: Service
metadata: {name: traps, namespace: {{ $namespace }}}
spec:
  type: {{ .serviceType }}
  selector: {app: traps}
  ports:
    - port: 80
      {{- with .nodePort }}
      nodePort: {{ . }}
      {{- end }}
{{- if .createConfig }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $.Release.Name }}-traps, namespace: {{ $namespace }}}
data:
  banner:
  |
    {{ tpl .banner $ }}
  {{- range $key, $value := .settings }}
  {{ $key }}: {{ toYaml $value | quote }}
  {{- end }}
  {{- range .seeds }}
  seed-{{ . }}: {{ printf "%s" ($.Files.Get . | fromYaml).id | quote }}
  {{- end }}
{{- end }}
{{- if .ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: traps, namespace: {{ $namespace }}}
spec:
  rules:
    {{- range .ingress.hosts }}
    - host: {{ quote . }}
    {{- end }}
{{- end }}
{{- range .extraObjects }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
