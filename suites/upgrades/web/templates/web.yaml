apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ .Values.replicas }}
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {release: {{ .Values.release | quote }}}
    spec:
      initContainers:
        # An emptyDir outlives a reboot, after which init containers run again.
        - name: prepare
          image: nginx:1.27
          command: [mkdir, {{ if not .Values.initRunsOnlyOnce }}-p, {{ end }}/scratch/cache]
          volumeMounts: [{name: work, mountPath: /scratch}]
      containers:
        - name: web
          image: nginx:1.27
          # It takes a moment to listen, as most servers do.
          command: [sh, -c, "sleep 2; exec nginx -g 'daemon off;'"]
          {{- if not .Values.noProbeOrHook }}
          readinessProbe: {httpGet: {path: /, port: 80}, periodSeconds: 1, timeoutSeconds: 3}
          lifecycle: {preStop: {exec: {command: [sleep, "4"]}}}
          {{- end }}
      volumes: [{name: work, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80}]
{{- if .Values.budget }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: web}}
{{- end }}
