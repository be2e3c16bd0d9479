# The default Widget cannot be a template: the webhook that must admit it is not up when those are applied.
apiVersion: batch/v1
kind: Job
metadata:
  name: widgets-default
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    spec:
      serviceAccountName: widgets
      restartPolicy: Never
      containers:
        - name: hook
          image: python:3.13-slim
          command: [python3, -u, /program/widgets.py, create-default]
          volumeMounts:
            - {name: program, mountPath: /program}
      volumes:
        - name: program
          configMap: {name: widgets}
