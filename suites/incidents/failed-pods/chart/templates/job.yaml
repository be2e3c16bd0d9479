apiVersion: batch/v1
kind: Job
metadata:
  name: pruner
spec:
  # With no `completions`, the Job succeeds once all its pods have ended and any one of them has succeeded.
  parallelism: 3
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: pruner
          image: busybox:1.37
          command: [sh, -c, {{ .Files.Get "pruner.sh" | quote }}]
          env:
            - {name: WAIT_FOR_CREDENTIALS, value: {{ .Values.waitForCredentials | quote }}}
