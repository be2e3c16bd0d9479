apiVersion: v1
kind: Pod
metadata: {name: NAME}
spec:
  hostNetwork: false
  containers:
    - name: client
      image: alpine/kubectl:1.34.1
      command: [sh, -c, 'while :; do echo tick; sleep 0.2; done']
