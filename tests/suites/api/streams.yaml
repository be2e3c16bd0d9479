# Through the proxy, everything behaves as it does without it.
version: 1
name: streams
images: [alpine/kubectl:1.34.1, nginx:1.27]
setup:
  - run: source clients.sh; start spared; kubectl wait pod/spared --for condition=Ready --timeout 2m
steps:
  - name: start
    run: |
      source clients.sh
      start client
      kubectl run web --image nginx:1.27
      kubectl wait pod/client pod/web --for condition=Ready --timeout 2m
  - name: watch
    timeout: 1m
    run: |
      exec 3< <(kubectl get configmaps --watch -o name)
      read -r _ <&3
      kubectl create configmap news
      read -r line <&3
      [ "$line" = configmap/news ]
  - name: follow-logs
    timeout: 1m
    run: grep -m 5 tick < <(kubectl logs client --follow --tail 0)
  - name: exec
    timeout: 1m
    run: |
      head -c 5000000 /dev/urandom >"$TMPDIR/sent"
      for websockets in true false; do
        KUBECTL_REMOTE_COMMAND_WEBSOCKETS=$websockets kubectl exec -i client -- cat <"$TMPDIR/sent" | cmp - "$TMPDIR/sent"
      done
      kubectl exec client -- sh -c 'exit 7' || [ $? = 7 ]
  - name: port-forward
    timeout: 1m
    run: |
      for websockets in true false; do
        exec 3< <(KUBECTL_PORT_FORWARD_WEBSOCKETS=$websockets kubectl port-forward pod/web :80)
        read -r _ _ address _ <&3
        curl --fail --silent "http://$address" | grep -i nginx
      done
  - name: large-bodies
    run: |
      head -c 900000 /dev/urandom >"$TMPDIR/large"
      for n in 1 2 3 4 5; do kubectl create configmap large-$n --from-file "data=$TMPDIR/large"; done
      [ "$(kubectl get configmaps -o json | wc -c)" -gt 6000000 ]
      kubectl get configmap large-5 -o 'jsonpath={.binaryData.data}' | base64 -d | cmp - "$TMPDIR/large"
  - name: protocols-and-identity
    run: |
      source clients.sh
      expect client 2002 /version --http2 --write-out '%{http_code}%{http_version}'
      expect client 2001.1 /version --http1.1 --write-out '%{http_code}%{http_version}'
      expect client 403 /api/v1/secrets
      [ "$(kubectl auth whoami -o 'jsonpath={.status.userInfo.username}')" = kubernetes-admin ]
      [ "$(kubectl auth whoami --as someone -o 'jsonpath={.status.userInfo.username}')" = someone ]
healthy: {stable_for: 0s}
