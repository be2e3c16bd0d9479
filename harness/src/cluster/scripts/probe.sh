#!/bin/bash
# Tries things from this node, all at once, and prints "INDEX STATUS" for each: 0 passed, 1 failed, 124 timed out.
# The arguments are, for each try: how many words follow, its kind, its seconds, and what the kind takes.

tcp() {
  while [ $# != 0 ]; do
    # shellcheck disable=SC2016
    said=$(LC_ALL=C timeout "$seconds" bash -c ': <"/dev/tcp/$0/$1"' "$1" "$2" 2>&1) && return 0
    # Only a reset shows that nothing listens. A NetworkPolicy drops the packet, or rejects it as unreachable.
    [[ $said == *refused* ]] || return 124
    shift 2
  done
  return 1
}

http() {
  local url=$1 headers=() header status
  shift
  for header; do headers+=(--header "$header"); done
  # The status is enough, even if the body never ends.
  status=$(curl --silent --insecure --globoff --http1.1 --noproxy '*' --max-time "$seconds" --user-agent kube-probe/1 \
    "${headers[@]}" --output /dev/null --write-out '%{http_code}' "$url")
  [ -n "$status" ] || return 125
  [ "$status" -ge 200 ] && [ "$status" -lt 400 ]
}

# The two seconds more are for ctr's own start.
in_container() {
  timeout --kill-after 1 $((seconds + 2)) ctr --namespace k8s.io tasks exec --exec-id "unkind-$BASHPID" "$@" || return 1
}

# The query comes in base64, whose one write is one datagram. The reply's header has no error and some answer.
dns() {
  local header
  { base64 --decode <<<"$2" >&3 && read -ra header < <(timeout "$seconds" dd bs=512 count=1 status=none <&3 | od -An -tu1 -N8); } \
    3<>"/dev/udp/$1/53" || return 124
  ((header[3] % 16 == 0 && header[7] > 0))
}

set +e
index=0
while [ $# != 0 ]; do
  (
    seconds=$3
    "$2" "${@:4:$1-2}" </dev/null >/dev/null 2>&1
    echo "$index $?"
  ) &
  shift $(($1 + 1))
  index=$((index + 1))
done
wait
