apiVersion: batch/v1
kind: Job
metadata: {name: route}
spec:
  backoffLimit: 0
  template:
    spec:
      hostNetwork: true
      restartPolicy: Never
      containers:
        - name: route
          image: busybox:1.37
          command: [ip, route, add, blackhole, 192.0.2.0/24]
          securityContext: {capabilities: {add: [NET_ADMIN]}}
