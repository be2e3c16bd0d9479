# The server's configuration file is not in the image. Helm uninstalls the release, pod and all.
version: 1
name: crash-loop
known_failure: crash-loop
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --rollback-on-failure --timeout "${POD_WAIT:-10s}" \
        --set script='exec httpd -f -p 8080 -c /etc/shop.conf',container.readinessProbe.httpGet.port=8080
