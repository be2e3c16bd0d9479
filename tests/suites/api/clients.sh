#!/bin/bash
# Sourced by steps: pods that call the API server when told to.

# start NAME [host]
start() {
  sed "s/NAME/$1/; s/hostNetwork: false/hostNetwork: $([ "${2:-}" = host ] && echo true || echo false)/" client.yaml | kubectl apply -f -
}

# expect POD STATUS PATH [CURL OPTION...]
expect() {
  local got
  got=$(kubectl exec -i "$1" -- env SERVER="${SERVER:-}" sh -s -- "${@:3}" <ask.sh)
  [ "$got" = "$2" ] || { echo "$1 got $got for ${*:3}, and not $2" && return 1; }
}
