# On each worker's own network: it calls the API server, and binds a UDP port that it offers to share.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      containers:
        - name: agent
          image: python:3.13-slim
          readinessProbe: {exec: {command: [test, -e, /tmp/bound]}, periodSeconds: 1}
          command:
            - python3
            - -uc
            - |
              import os, socket, ssl, time, urllib.request
              account = "/var/run/secrets/kubernetes.io/serviceaccount/"
              token = {"Authorization": "Bearer " + open(account + "token").read()}
              request = urllib.request.Request("https://%s/version" % os.environ["KUBERNETES_SERVICE_HOST"], headers=token)
              urllib.request.urlopen(request, context=ssl.create_default_context(cafile=account + "ca.crt"))
              udp = socket.socket(type=socket.SOCK_DGRAM)
              udp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
              while True:
                  try:
                      udp.bind(("", 8125))
                      break
                  except OSError:
                      print("taken")
                      time.sleep(0.2)
              open("/tmp/bound", "w")
              time.sleep(600)
