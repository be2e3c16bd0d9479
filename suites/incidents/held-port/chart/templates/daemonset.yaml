apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
    spec:
      hostNetwork: true
      containers:
        - name: agent
          image: busybox:1.37
          command: [sh, -c, {{ .Files.Get "agent.sh" | quote }}]
          env:
            - {name: METRICS_PORT, value: {{ .Values.metrics.port | quote }}}
            - {name: METRICS_REQUIRED, value: {{ .Values.metrics.required | quote }}}
          readinessProbe:
            exec: {command: [test, -e, /tmp/ready]}
            periodSeconds: 1
            timeoutSeconds: 10
