#!/usr/bin/env bash
# smoke-test.sh VERSION: checks that this version of the operator is in charge.
set -euo pipefail
version=$1

echo "The leader has reconciled the default Widget:"
kubectl get widgets.example.test/default -o 'jsonpath={.status.operatorVersion}' | grep -Fx "$version"

echo "The aggregated API answers:"
kubectl get --raw /apis/info.example.test/v1/releases/current | grep -F "\"version\": \"$version\""

echo "The webhook refuses a bad Widget:"
answer=$(kubectl patch widgets.example.test/default --dry-run=server --type merge --patch '{"spec": {"size": 0}}' 2>&1 || true)
echo "$answer"
[[ $answer == *"size must be at least 1"* ]]
