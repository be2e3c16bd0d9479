# The pod gives up for good after 8 s of API errors, and the fault is asked to last 12 s.
version: 1
name: outlasts-fault
images: [curlimages/curl:8.11.1]
steps:
- name: install
  run: |
    kubectl apply -f - <<'EOF'
    apiVersion: v1
    kind: Pod
    metadata: {name: operator}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: curlimages/curl:8.11.1
        command:
        - sh
        - -c
        - |
          d=/var/run/secrets/kubernetes.io/serviceaccount; ok=$(date +%s)
          while sleep 1; do
            curl -fsS -m 2 -o /dev/null --cacert $d/ca.crt -H "Authorization: Bearer $(cat $d/token)" https://$KUBERNETES_SERVICE_HOST/api && ok=$(date +%s)
            [ $(($(date +%s) - ok)) -lt 8 ] || { echo "leader election lost"; exit 1; }
          done
    EOF
healthy: {within: 15s, stable_for: 3s}
scenarios:
- name: busy
  faults: [{type: busy-api-server, clients: pods, for: 12s}]
- name: brief
  faults: [{type: busy-api-server, clients: pods, for: 4s}]
