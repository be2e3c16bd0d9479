# Not a template: the operator creates this.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: package-server
spec:
  selector:
    matchLabels: {app: package-server}
  template:
    metadata:
      labels: {app: package-server}
    spec:
      containers:
        - name: server
          image: curlimages/curl:8.11.1
          command: [sh, -c, "trap 'exit 0' TERM; while :; do sleep 3600 & wait $!; done"]
