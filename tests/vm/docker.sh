# shellcheck shell=bash
# Starting and stopping the guest's Docker, which has a folder for each image store.

# start_docker overlay2|containerd [DOCKERD OPTION...]
start_docker() {
  local snapshotter=false
  [ "$1" = overlay2 ] || snapshotter=true
  dockerd --data-root "/var/lib/docker-$1" --feature containerd-snapshotter=$snapshotter "${@:2}" >/run/docker.log 2>&1 &
  dockerd=$!
  until docker version >/dev/null 2>&1; do
    kill -0 "$dockerd" || { cat /run/docker.log && return 1; }
    sleep 1
  done
}

stop_docker() {
  kill "$dockerd"
  wait "$dockerd"
}
