#!/bin/bash
# Tries things from this node, all at once, and prints "INDEX STATUS" for each: 0 passed, 1 failed, 124 timed out,
# or in a word what keeps a webhook from being called.
# The arguments are, for each try: how many words follow, its kind, its seconds, and what the kind takes.

tcp() {
  # shellcheck disable=SC2016
  said=$(LC_ALL=C timeout "$seconds" bash -c ': <"/dev/tcp/$0/$1"' "$1" "$2" 2>&1) && return 0
  # Only a reset shows that nothing listens. A NetworkPolicy drops the packet, or rejects it as unreachable.
  [[ $said == *refused* ]] || return 124
  return 1
}

# URL, the address of its host or nothing, and the caBundle or nothing. Go takes shorter keys than OpenSSL, and no
# common name for an alternative name. What a server makes of the empty body, once it is at the path, is no obstacle.
webhook() {
  local options=() authority said status=0
  authority=$(mktemp) || return 125
  [ -z "$2" ] || options+=(--noproxy '*' --connect-to "::$2:")
  [ -z "$3" ] || { base64 --decode <<<"$3" >"$authority" && options+=(--cacert "$authority"); }
  said=$(LC_ALL=C curl --silent --verbose --globoff --proto =https --max-time "$seconds" --ciphers DEFAULT@SECLEVEL=1 \
    --user-agent unkind-probe --header 'Content-Type: application/json' --data '' "${options[@]}" \
    --output /dev/null --write-out 'status %{http_code}' --url "$1" 2>&1) || status=$?
  rm -f "$authority"
  case $status:$said in
    6:*) obstacle=unknown-host ;;
    7:*) obstacle=refused ;;
    28:*) obstacle=silent ;;
    35:* | 5[56]:*'alert certificate required'*) obstacle=no-tls ;;
    60:*'has expired'* | 60:*'not yet valid'*) obstacle=expired ;;
    60:*'subject name'* | *'common name: '*'(matched)'*) obstacle=wrong-name ;;
    60:* | 77:*) obstacle=untrusted ;;
    0:*'status 40'[45] | 0:*'status 501') obstacle=no-such-path ;;
  esac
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
    seconds=$3 obstacle=
    "$2" "${@:4:$1-2}" </dev/null >/dev/null 2>&1
    echo "$index ${obstacle:-$?}"
  ) &
  shift $(($1 + 1))
  index=$((index + 1))
done
wait
