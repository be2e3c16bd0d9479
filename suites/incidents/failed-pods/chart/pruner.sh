#!/bin/sh
# The credentials take up to 2s to issue, and the guess is 1.7s. So a pod loses the race 15% of the time, and
# one of three pods does in 39% of installs. Twenty installs all go the same way less than once in 10,000.
set -e
trap 'exit 143' TERM

issue_credentials() {
  milliseconds=$(($(od -An -N2 -tu2 /dev/urandom) % 2000))
  sleep "$((milliseconds / 1000)).$(printf %03d $((milliseconds % 1000)))"
  echo "issued" >/tmp/credentials
}
issue_credentials &

if [ "$WAIT_FOR_CREDENTIALS" = true ]; then
  wait $!
else
  sleep 1.7
fi
cat /tmp/credentials >/dev/null
echo "pruned the old revisions"
