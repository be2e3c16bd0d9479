apiVersion: apps/v1
kind: Deployment
metadata:
  name: central
spec:
  progressDeadlineSeconds: {{ .Values.progressDeadlineSeconds }}
  selector:
    matchLabels: {app: central}
  template:
    metadata:
      labels: {app: central}
    spec:
      containers:
        - name: central
          image: busybox:1.37
          command: [sh, -c, {{ .Files.Get "central.sh" | quote }}]
          resources:
            requests: {cpu: 500m}
          readinessProbe:
            tcpSocket: {port: 6641}
            periodSeconds: 1
            timeoutSeconds: 5
