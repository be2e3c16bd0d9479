# A pod on the node's network gets the node's resolver, which knows no Service.
version: 1
name: dns-failure
known_failure: dns-failure
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --wait --timeout "${POD_WAIT:-10s}" \
        --set pod.hostNetwork=true,script='wget -q http://kubernetes.default.svc.cluster.local' \
        --set container.readinessProbe.httpGet.port=8080
