#!/usr/bin/env bash
# Installs a controller and waits for its public address.
# ADDRESS_WAIT is the limit on that wait: a number of seconds, or "configured" to follow --timeout.
set -euo pipefail
cd "$(dirname "$0")"

if [[ $# != 2 || $1 != --timeout || ! $2 =~ ^[0-9]+s$ ]]; then
  echo "usage: bootstrap.sh --timeout DURATION (in seconds, such as 300s)" >&2
  exit 2
fi
timeout=$2
address_wait=${ADDRESS_WAIT:-10}
if [[ $address_wait == configured ]]; then
  address_wait=${timeout%s}
fi

echo "Creating the controller"
kubectl apply -f manifests/deployment.yaml
kubectl rollout status deployment/controller --timeout "$timeout"
kubectl apply -f manifests/service.yaml

# A timer, because $SECONDS can be off by a whole second.
sleep "$address_wait" >/dev/null 2>&1 &
timer=$!
trap 'kill "$timer" 2>/dev/null || true' EXIT

until address=$(kubectl get service controller -o 'jsonpath={.status.loadBalancer.ingress[0].ip}') && [[ $address ]]; do
  if ! kill -0 "$timer" 2>/dev/null; then
    echo "ERROR failed to bootstrap: creating the controller stack: attempt count exceeded" >&2
    exit 1
  fi
  sleep 0.25
done
echo "The controller is at $address:17070"
