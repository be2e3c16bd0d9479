#!/bin/sh
# caller.sh NAME SCRIPT: a Deployment whose script can `ask PATH` of the API server, with an account that has no role.
kubectl create serviceaccount "$1"
kubectl apply -f - <<END
apiVersion: apps/v1
kind: Deployment
metadata: {name: $1}
spec:
  selector: {matchLabels: {app: $1}}
  template:
    metadata: {labels: {app: $1}}
    spec:
      serviceAccountName: $1
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: curlimages/curl:8.11.1
        workingDir: /var/run/secrets/kubernetes.io/serviceaccount
        command:
        - sh
        - -c
        - |
          ask() { curl -sf -o /dev/null --cacert ca.crt -H "Authorization: Bearer \$(cat token)" "https://\$KUBERNETES_SERVICE_HOST\$1"; }
          $2
END
