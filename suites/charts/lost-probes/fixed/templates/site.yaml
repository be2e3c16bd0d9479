apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
        helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
        - name: nginx
          image: {{ .Values.image.name }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          env:
            - {name: TZ, value: {{ .Values.timezone | quote }}}
          ports: [{name: http, containerPort: 80}]
          {{- /* The values of 1.0.0, which --reuse-values keeps, have neither key. */}}
          readinessProbe:
            httpGet: {path: /, port: http}
            {{- .Values.readinessProbe | default (dict "periodSeconds" 1 "timeoutSeconds" 3) | toYaml | nindent 12 }}
          livenessProbe:
            httpGet: {path: /, port: http}
            {{- .Values.livenessProbe | default (dict "periodSeconds" 10 "timeoutSeconds" 5) | toYaml | nindent 12 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {app: {{ .Release.Name }}}
  ports: [{name: http, port: {{ .Values.servicePort }}, targetPort: http}]
