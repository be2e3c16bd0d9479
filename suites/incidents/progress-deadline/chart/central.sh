#!/bin/sh
# Spends eight seconds of CPU time, then serves. Time, not iterations, so that the cost is the same on every
# processor: 4s on two cores, and never under 32s on a quarter of one.
trap 'exit 0' TERM

echo "rebuilding the index"
for _ in 1 2 3 4 5 6 7 8; do
  (
    trap 'exit 0' XCPU
    # shellcheck disable=SC3045 # BusyBox has these flags.
    ulimit -S -t 1
    while :; do :; done
  ) &
done
wait

echo "serving on :6641"
httpd -f -p 6641 -h /tmp &
wait $!
