# Each attempt would go another way if the last had left its pod, its held port or its image.
version: 1
name: fresh
images: [busybox:1.37]
steps:
  - name: install
    run: |
      echo "$KIND_CLUSTER_NAME" >>clusters
      kubectl run server --image busybox:1.37 --restart Never --overrides '{"spec": {"hostNetwork": true}}' -- httpd -p 7779
      until kubectl get pod server --output 'jsonpath={.status.phase}' | grep -E 'Succeeded|Failed'; do sleep 0.5; done
    timeout: 2m
healthy: {within: 1s, stable_for: 0s}
scenarios:
  - {name: held, faults: [{type: held-port, port: 7779}]}
  - {name: slow-pull, faults: [{type: slow-image-pull, delay: 1s}]}
