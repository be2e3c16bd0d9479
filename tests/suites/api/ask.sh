#!/bin/sh
# ask.sh PATH [CURL OPTION...]: run in a pod; prints the status that the API server gives it, or 000.
account=/var/run/secrets/kubernetes.io/serviceaccount
path=$1
shift
curl --silent --output /dev/null --write-out '%{http_code}' --max-time 20 --cacert $account/ca.crt \
  --header "Authorization: Bearer $(cat $account/token)" "$@" "${SERVER:-https://$KUBERNETES_SERVICE_HOST}$path" || true
