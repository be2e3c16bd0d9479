# The nodes mount a folder of registry settings. These hold, and the suite's images are still served.
version: 1
name: mounted-certs
cluster: {config: kind.yaml}
images: [curlimages/curl:8.11.1]
steps:
  - name: install
    run: |
      source pods.sh
      for node in control-plane worker; do
        start "$node-other" "$node" other.test/app:1
        start "$node-own" "$node" own.test/app:1
      done
      start listed worker
      for node in control-plane worker; do
        until kubectl describe pod "$node-other" | grep 127.0.0.1:7001; do sleep 0.5; done
        until kubectl describe pod "$node-own" | grep 127.0.0.1:7002; do sleep 0.5; done
      done
      kubectl wait pod/listed --for condition=Ready --timeout 2m
    timeout: 3m
  - name: clean
    run: kubectl delete pod {control-plane,worker}-{other,own} --force
healthy: {stable_for: 0s}
scenarios:
  - name: listed
    faults: [{type: slow-image-pull, during: install, delay: 100ms}]
  - name: unlisted
    if_not_hit: skip
    faults: [{type: slow-image-pull, during: install, delay: 100ms, images: [own.test/app]}]
