apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pod-network
spec:
  selector:
    matchLabels: {app: pod-network}
  template:
    metadata:
      labels: {app: pod-network}
    spec:
      serviceAccountName: pod-network
      # It has to start on a node that has no pod network and is not ready.
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      tolerations:
        - operator: Exists
      containers:
        - name: plugin
          image: curlimages/curl:8.11.1
          command: [sh, /program/configure.sh]
          securityContext: {runAsUser: 0}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          volumeMounts:
            - {name: program, mountPath: /program}
            - {name: cni, mountPath: /etc/cni/net.d}
          readinessProbe:
            exec: {command: [test, -e, /etc/cni/net.d/10-pod-network.conflist]}
            periodSeconds: 1
            timeoutSeconds: 10
      volumes:
        - name: program
          configMap: {name: pod-network}
        - name: cni
          hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}
