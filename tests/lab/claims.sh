# shellcheck shell=bash
# Sourced by the lab's checks. Each claim is a function that is named for what it proves.

# Run each of the script's functions whose name has three words or more, and show the trace of one that fails.
# They run in the order written, since later ones use what earlier ones made.
prove_all() {
  local claim claims trace status failures=0
  mapfile -t claims < <(grep -oE '^[a-z]+(_[a-z]+){2,}\(\)' "$0" | tr -d '()')
  trace=$(mktemp)
  for claim in "${claims[@]}"; do
    (
      set -ex -o pipefail
      "$claim"
    ) >"$trace" 2>&1 </dev/null
    status=$? # not tested in place, which would switch `set -e` off
    if [ $status = 0 ]; then
      echo "ok      $claim"
    else
      echo "FAILED  $claim"
      tail -n 30 "$trace"
      failures=$((failures + 1))
    fi
  done
  rm "$trace"
  [ $failures = 0 ]
}

eventually() {
  for _ in {1..120}; do
    if "$@"; then return; fi
    sleep 0.5
  done
  return 1
}

# says PATTERN COMMAND...: the command prints the pattern, whatever its status.
says() {
  grep -E -- "$1" <<<"$("${@:2}" 2>&1)"
}

# exits STATUS COMMAND...
exits() {
  local status=0
  "${@:2}" || status=$?
  [ $status = "$1" ]
}
