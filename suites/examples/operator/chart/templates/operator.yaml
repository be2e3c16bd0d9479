apiVersion: v1
kind: ConfigMap
metadata:
  name: widgets
data:
  {{- (.Files.Glob "program/*.py").AsConfig | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: widgets
spec:
  selector:
    matchLabels: {app: widgets}
  template:
    metadata:
      labels: {app: widgets}
    spec:
      serviceAccountName: widgets
      containers:
        - name: operator
          image: python:3.13-slim
          command: [python3, -u, /program/widgets.py, operate]
          env:
            - {name: VERSION, value: {{ .Values.version | quote }}}
          volumeMounts:
            - {name: program, mountPath: /program}
            - {name: tls, mountPath: /tls}
          readinessProbe:
            httpGet: {scheme: HTTPS, port: 8443, path: /ready}
            periodSeconds: 1
            timeoutSeconds: 5
      volumes:
        - name: program
          configMap: {name: widgets}
        - name: tls
          secret: {secretName: widgets-tls}
