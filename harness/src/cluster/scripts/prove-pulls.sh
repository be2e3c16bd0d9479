#!/bin/bash
# Asks containerd for the image in $1 as the kubelet would, and prints the headers of its answer, which hold the error.
# `ctr` would not read the same settings, and not every node image has `crictl`.
image=$1
byte() { printf '\\x%02x' "$1"; }

# A gRPC frame around PullImageRequest{image: ImageSpec{image}}. Each length fits in one byte.
printf '\0\0\0\0%b\n%b\n%b%s' "$(byte $((${#image} + 4)))" "$(byte $((${#image} + 2)))" "$(byte ${#image})" "$image" |
  curl --silent --show-error --noproxy '*' --max-time 30 --unix-socket /run/containerd/containerd.sock \
    --http2-prior-knowledge --header 'content-type: application/grpc' --header 'te: trailers' --data-binary @- \
    --dump-header - --output /dev/null http://localhost/runtime.v1.ImageService/PullImage
