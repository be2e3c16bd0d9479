# The pod is on the node's network, and its port is the kubelet's.
version: 1
name: host-port-conflict
known_failure: host-port-conflict
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --wait --timeout "${POD_WAIT:-10s}" \
        --set pod.hostNetwork=true,script='exec httpd -f -p 10250' \
        --set container.readinessProbe.httpGet.port=8080
