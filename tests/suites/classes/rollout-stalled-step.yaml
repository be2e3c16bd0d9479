# An init container takes longer than the step may.
version: 1
name: rollout-stalled-step
known_failure: rollout-stalled
images: [busybox:1.37]
steps:
  - name: install
    timeout: 10s
    run: |
      helm install shop ./chart --wait \
        --set-json 'pod.initContainers=[{"name": "warm", "image": "busybox:1.37", "command": ["sleep", "300"]}]'
