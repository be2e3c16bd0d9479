apiVersion: example.test/v1
kind: Component
metadata:
  name: lifecycle
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lifecycle
spec:
  selector:
    matchLabels: {app: lifecycle}
  template:
    metadata:
      labels: {app: lifecycle}
    spec:
      serviceAccountName: lifecycle
      containers:
        - name: operator
          image: curlimages/curl:8.11.1
          command: [sh, -c, {{ .Files.Get "operator.sh" | quote }}]
          env:
            - {name: RETRY_SECONDS, value: {{ .Values.retrySeconds | quote }}}
            - {name: PACKAGE_SERVER, value: {{ .Files.Get "package-server.yaml" | quote }}}
