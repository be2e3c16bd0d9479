apiVersion: v1
kind: Service
metadata:
  name: archive
spec:
  clusterIP: None
  selector: {app: archive}
  ports:
    - {name: http, port: 80}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: archive
spec:
  serviceName: archive
  selector:
    matchLabels: {app: archive}
  template:
    metadata:
      labels: {app: archive}
    spec:
      containers:
        - name: nginx
          image: nginx:1.16.0
          volumeMounts:
            - {name: data, mountPath: /usr/share/nginx/html}
          readinessProbe:
            tcpSocket: {port: 80}
            periodSeconds: 1
            timeoutSeconds: 5
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 16Mi}
