replicas: 1
service:
  type: ClusterIP
