# Expected: baseline is passed, with the warning failed-pods-left.
# One failed Job is replaced by a namesake that completes. Another had an owner, and is removed.
version: 1
name: health-job-made-good
images: [busybox:1.37]
steps:
- name: install
  run: |
    kubectl create configmap owner
    uid=$(kubectl get configmap owner -o jsonpath={.metadata.uid})
    kubectl apply -f - <<EOF
    apiVersion: batch/v1
    kind: Job
    metadata: {name: migrate}
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers: [{name: app, image: 'busybox:1.37', command: [sh, -c, 'exit 1']}]
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: owned, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: $uid}]}
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers: [{name: app, image: 'busybox:1.37', command: [sh, -c, 'exit 1']}]
    EOF
    kubectl wait job --all --for condition=Failed --timeout 60s
    kubectl delete job --all
    kubectl apply -f - <<'EOF'
    apiVersion: batch/v1
    kind: Job
    metadata: {name: migrate}
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers: [{name: app, image: 'busybox:1.37', command: [sh, -c, 'true']}]
    EOF
healthy: {stable_for: 1s}
