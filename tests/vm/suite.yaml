# What depends on the cgroup version: the reset's search for processes, and the CPU limit of slow-node.
version: 1
name: cgroup-v2
images: [busybox:1.37]
steps:
  # It ignores SIGTERM, so the reset has to kill it. The second attempt could not make it again otherwise.
  - name: install
    run: |
      kubectl run stubborn --image busybox:1.37 -- sh -c 'trap "" TERM; sleep 3600'
      kubectl wait pod/stubborn --for condition=Ready --timeout 5m
      limit=$(docker exec "$KIND_CLUSTER_NAME-control-plane" cut -d' ' -f1 /sys/fs/cgroup/cpu.max)
      if [ "$UNKIND_SCENARIO" = baseline ]; then [ "$limit" = max ]; else [ "$limit" != max ]; fi
healthy: {stable_for: 0s}
scenarios:
  - name: slow-node
    faults: [{type: slow-node, cpus: 0.7}]
