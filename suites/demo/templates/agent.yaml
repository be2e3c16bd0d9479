apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: shop-agent
spec:
  selector:
    matchLabels: {app: shop-agent}
  template:
    metadata:
      labels: {app: shop-agent}
    spec:
      hostNetwork: true
      containers:
        - name: agent
          image: busybox:1.37
          command:
            - sh
            - -c
            - |
              trap 'exit 0' TERM
              httpd -p "$METRICS_PORT" -h /tmp || echo "running without metrics"
              while :; do sleep 3600 & wait $!; done
          env:
            - {name: METRICS_PORT, value: "9100"}
