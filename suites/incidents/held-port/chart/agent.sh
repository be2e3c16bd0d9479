#!/bin/sh
trap 'exit 0' TERM

if error=$(httpd -p "$METRICS_PORT" -h /tmp 2>&1); then
  echo "serving metrics on :$METRICS_PORT"
elif [ "$METRICS_REQUIRED" = true ]; then
  echo "fatal: listen tcp :$METRICS_PORT: ${error#httpd: }" >&2
  exit 1
else
  echo "warning: running without metrics: listen tcp :$METRICS_PORT: ${error#httpd: }" >&2
fi
touch /tmp/ready
while :; do
  sleep 3600 &
  wait $!
done
