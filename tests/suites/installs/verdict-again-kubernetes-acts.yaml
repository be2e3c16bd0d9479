# Expected: baseline is passed.
# While the step changes nothing, a TTL removes a Job, and an autoscaler adds a pod and a PVC to one workload and takes
# a pod from another. One port opens 12 s after the other.
version: 1
name: verdict-again-kubernetes-acts
images: [busybox:1.37]
steps:
- name: install
  run: |
    kubectl create deployment shrinks --replicas 2 --image busybox:1.37 -- sh -c 'trap exit TERM; sleep 86400 & wait'
    kubectl apply -f - <<'END'
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: grows}
    spec:
      selector: {matchLabels: {app: grows}}
      template:
        metadata: {labels: {app: grows}}
        spec:
          terminationGracePeriodSeconds: 0
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, "httpd -p 8080; sleep 12; exec httpd -f -p 8081"]
            volumeMounts: [{name: data, mountPath: /data}]
      volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: grows}
    spec: {selector: {app: grows}, ports: [{name: web, port: 8080}, {name: admin, port: 8081}]}
    END
    kubectl wait statefulset/grows deployment/shrinks --for 'jsonpath={.status.availableReplicas}' --timeout 90s
    kubectl apply -f - <<'END'
    apiVersion: batch/v1
    kind: Job
    metadata: {name: migrate}
    spec:
      ttlSecondsAfterFinished: 12
      template:
        spec: {restartPolicy: Never, containers: [{name: app, image: "busybox:1.37", command: ["true"]}]}
    END
    kubectl wait job/migrate --for condition=Complete --timeout 90s
    kubectl autoscale statefulset grows --min 2 --max 2
    kubectl autoscale deployment shrinks --min 1 --max 1
- name: again
  run: |
    kubectl get job/migrate
    ! kubectl get pod/grows-1 || exit 1
    kubectl wait job/migrate --for delete --timeout 60s
    kubectl wait pod/grows-1 --for create --timeout 60s
  expect: {no_changes: true, keeps_data: true}
healthy: {stable_for: 1s}
