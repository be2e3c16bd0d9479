apiVersion: apps/v1
kind: Deployment
metadata: {name: store}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: store}}
  template:
    metadata:
      labels: {app: store}
      annotations: {release: {{ .Values.release | quote }}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: store
          image: registry:2
          command:
            - sh
            - -ec
            - mkdir {{ if not .Values.migratesOnlyOnce }}-p {{ end }}/var/lib/registry/v2; exec /entrypoint.sh /etc/docker/registry/config.yml
          readinessProbe: {httpGet: {path: /, port: 5000}, periodSeconds: 1, timeoutSeconds: 3}
          volumeMounts: [{name: data, mountPath: /var/lib/registry, subPath: {{ .Values.subPath | quote }}}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: store}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: store}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: store}
spec:
  type: LoadBalancer
  selector: {app: store}
  ports: [{port: 5000}]
