#!/bin/bash
# Runs each script that it reads, up to a NUL. It answers with the script's output, its exit code and its errors, each
# followed by a NUL.
set -o pipefail

run() (
  set -eu
  SECONDS=0
  eval "$1"
)

while IFS= read -r -d '' script; do
  errors=$({ run "$script" </dev/null 3>&- | tr -d '\0' >&3; } 2>&1)
  printf '\0%s\0%s\0' "$?" "$errors"
done 3>&1 2>/dev/null
