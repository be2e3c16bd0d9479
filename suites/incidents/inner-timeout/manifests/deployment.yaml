apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
spec:
  selector:
    matchLabels: {app: controller}
  template:
    metadata:
      labels: {app: controller}
    spec:
      containers:
        - name: controller
          image: busybox:1.37
          command: [sh, -c, "trap 'exit 0' TERM; httpd -f -p 17070 -h /tmp & wait $!"]
