#!/bin/sh
# Creates the package server, trying for RETRY_SECONDS, and reports how that went on its Component.
trap 'exit 0' TERM
account=/var/run/secrets/kubernetes.io/serviceaccount
namespace=$(cat $account/namespace)

# apply PATH BODY
apply() {
  answer=$(curl --silent --show-error --fail-with-body --max-time 10 --cacert $account/ca.crt \
    --header "Authorization: Bearer $(cat $account/token)" --header "Content-Type: application/apply-patch+yaml" \
    --request PATCH --data-binary "$2" "https://$KUBERNETES_SERVICE_HOST$1?fieldManager=lifecycle&force=true" 2>&1) && return
  echo "PATCH $1: $(echo "$answer" | tr -s '\n ' ' ')" >&2
  return 1
}

start() {
  deadline=$(($(date +%s) + RETRY_SECONDS))
  until apply "/apis/apps/v1/namespaces/$namespace/deployments/package-server" "$PACKAGE_SERVER"; do
    [ "$(date +%s)" -lt $deadline ] || return 1
    sleep 1
  done
}

if start; then
  echo "created the package server"
  available=True degraded=False reason=Started
else
  echo "could not create the package server" >&2
  available=False degraded=True reason=PackageServerMissing
fi

# Status is written until it sticks, in both twins.
until apply "/apis/example.test/v1/namespaces/$namespace/components/lifecycle/status" "
apiVersion: example.test/v1
kind: Component
status:
  conditions:
    - {type: Progressing, status: 'False', reason: $reason}
    - {type: Available, status: '$available', reason: $reason}
    - {type: Degraded, status: '$degraded', reason: $reason}"; do
  sleep 1
done

while :; do
  sleep 3600 &
  wait $!
done
