{{- if .Values.hook }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-register
  annotations:
    helm.sh/hook: post-install
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: register
          image: curlimages/curl:8.11.1
          args:
            - --silent
            - --show-error
            - --cacert
            - /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
            - https://kubernetes.default.svc/version
            {{- if .Values.fixed }}
            - --retry
            - "60"
            - --retry-all-errors
            - --retry-delay
            - "1"
            {{- end }}
{{- end }}
