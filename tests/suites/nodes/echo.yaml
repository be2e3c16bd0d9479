# Answers on TCP 81 and 82 and on UDP 83.
apiVersion: v1
kind: Pod
metadata: {name: echo-NODE, labels: {app: echo}}
spec:
  nodeName: CLUSTER-NODE
  terminationGracePeriodSeconds: 0
  containers:
    - name: echo
      image: python:3.13-slim
      readinessProbe: {tcpSocket: {port: 82}, periodSeconds: 1}
      command:
        - python3
        - -c
        - |
          import socket, threading
          def serve(port):
              server = socket.create_server(("", port))
              while True:
                  with server.accept()[0] as client:
                      client.sendall(b"%d NODE\n" % port)
          udp = socket.socket(type=socket.SOCK_DGRAM)
          udp.bind(("", 83))
          for port in (81, 82):
              threading.Thread(target=serve, args=[port]).start()
          while True:
              udp.sendto(b"83 NODE\n", udp.recvfrom(9)[1])
---
apiVersion: v1
kind: Service
metadata: {name: echo}
spec:
  selector: {app: echo}
  ports: [{name: a, port: 81}, {name: b, port: 82}, {name: c, port: 83, protocol: UDP}]
