# shellcheck shell=bash

# start NAME NODE [IMAGE]
start() {
  kubectl run "$1" --image "${3:-curlimages/curl:8.11.1}" \
    --overrides "{\"spec\": {\"nodeName\": \"$KIND_CLUSTER_NAME-$2\"}}" --command -- sleep 3600
}

# status POD [CURL OPTION...]: what the pod gets from the `kubernetes` Service. curl exits 28 when it cannot connect in time.
status() {
  # shellcheck disable=SC2016 # the pod's shell expands these
  kubectl exec "$1" -- sh -c 'curl -sk -o /dev/null -w "%{http_code}" "$@" \
    --oauth2-bearer "$(cat /var/run/secrets/kubernetes.io/serviceaccount/token)" \
    "https://$KUBERNETES_SERVICE_HOST/version"; echo " exit $?"' sh "${@:2}"
}

# allow RULE: the only egress that any pod has.
allow() {
  kubectl apply -f - <<<"{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: egress},
    spec: {podSelector: {}, egress: [$1]}}"
}

# await POD ANSWER: a policy takes a moment to be enforced.
await() {
  for _ in {1..40}; do
    answer=$(status "$1" --connect-timeout 1)
    [ "$answer" != "$2" ] || return 0
  done
  echo "$1 got $answer, not $2" >&2
  return 1
}
