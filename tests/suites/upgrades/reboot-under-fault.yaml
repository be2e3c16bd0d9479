# The only node restarts, its control plane too. The pod's first request after that must still meet the fault.
version: 1
name: reboot-under-fault
images: [curlimages/curl:8.11.1]
steps:
  - name: install
    run: |
      kubectl create deployment caller --image curlimages/curl:8.11.1 -- sh -c '
        account=/var/run/secrets/kubernetes.io/serviceaccount
        until curl --silent --max-time 2 --cacert $account/ca.crt --header "Authorization: Bearer $(cat $account/token)" \
          "https://$KUBERNETES_SERVICE_HOST/api"; do sleep 0.5; done
        exec sleep 3600'
      until kubectl logs deployment/caller | grep APIVersions; do sleep 0.5; done
    timeout: 2m
  - name: reboot
    action: restart-nodes
healthy: {stable_for: 3s, max_restarts: 0}
scenarios:
  - name: busy
    faults: [{type: busy-api-server, clients: pods, during: reboot}]
