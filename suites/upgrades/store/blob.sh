#!/bin/bash
# blob.sh put|get: store one blob in the registry, or say whether it is still there.
set -euo pipefail
digest=sha256:$(printf orders | openssl dgst -sha256 -r | cut -c-64)
kubectl wait service/store --for 'jsonpath={.status.loadBalancer.ingress}' >/dev/null
store=http://$(kubectl get service store --output 'jsonpath={.status.loadBalancer.ingress[0].ip}'):5000
ask() { curl --silent --show-error --noproxy '*' --connect-timeout 2 --retry 20 --retry-delay 1 --retry-connrefused "$@"; }

if [ "$1" = put ]; then
  upload=$(ask --fail --request POST --output /dev/null --write-out '%header{location}' "$store/v2/shop/blobs/uploads/")
  ask --fail --request PUT --header 'Content-Type: application/octet-stream' --data-binary orders "$upload&digest=$digest"
elif [ "$(ask "$store/v2/shop/blobs/$digest")" = orders ]; then
  echo "the blob is there"
else
  echo "the blob is gone"
fi
