apiVersion: apps/v1
kind: Deployment
metadata:
  name: network-operator
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: network-operator}
  template:
    metadata:
      labels: {app: network-operator, version: {{ .Values.version | quote }}}
    spec:
      hostNetwork: true
      # Only a preference: it keeps the pods apart on a quiet cluster, and so hides the flaw.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: network-operator}
      containers:
        - name: operator
          image: busybox:1.37
          command: [sh, -c, {{ .Files.Get "operator.sh" | quote }}]
          env:
            - {name: METRICS_PORT, value: "9104"}
          {{- if .Values.declarePort }}
          ports:
            - {name: metrics, containerPort: 9104, hostPort: 9104}
          {{- end }}
          # Not a probe of the port: on a shared node, the old pod would answer it for the new one.
          readinessProbe:
            exec: {command: [test, -e, /tmp/ready]}
            periodSeconds: 1
            timeoutSeconds: 10
