apiVersion: apps/v1
kind: Deployment
metadata:
  name: site
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: site}
  template:
    metadata:
      labels: {app: site}
    spec:
      containers:
        - name: nginx
          image: nginx:1.27
          readinessProbe:
            httpGet: {port: 80}
            periodSeconds: 1
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: site
spec:
  type: {{ .Values.service.type }}
  selector: {app: site}
  ports:
    - {name: http, port: 80}
