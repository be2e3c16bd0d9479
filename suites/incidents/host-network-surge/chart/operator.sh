#!/bin/sh
trap 'exit 0' TERM

if ! error=$(httpd -p "$METRICS_PORT" -h /tmp 2>&1); then
  echo "fatal: listen tcp :$METRICS_PORT: ${error#httpd: }" >&2
  exit 1
fi
echo "serving metrics on :$METRICS_PORT"
touch /tmp/ready
while :; do
  sleep 3600 &
  wait $!
done
