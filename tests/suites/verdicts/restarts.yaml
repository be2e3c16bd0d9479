# A container that crashes once under one scenario, and then stays up.
version: 1
name: restarts
images: [busybox:1.37]
steps:
  - name: install
    run: |
      kubectl apply -f - <<YAML
      apiVersion: v1
      kind: Pod
      metadata: {name: app}
      spec:
        volumes: [{name: memory, emptyDir: {}}]
        containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, 'mkdir /memory/ran && [ $UNKIND_SCENARIO != baseline ] && exit 1; touch /up; sleep 600']
            volumeMounts: [{name: memory, mountPath: /memory}]
            readinessProbe: {exec: {command: [test, -e, /up]}, periodSeconds: 1}
      YAML
      kubectl run ignored --image example.invalid/absent
teardown:
  - kubectl delete pod ignored --wait=false
healthy: {within: 1m, stable_for: 0s, max_restarts: 0, ignore: [pod/default/ign*]}
scenarios:
  - name: once
