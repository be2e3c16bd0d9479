# Each template of `flawed` has mistakes that some value brings out. `sound` is the same chart with them mended.
replicas: 1
kind: Deployment
env: {}
dnsConfig: {}
podAnnotations: {}
extraArgs: []
sidecars: []
workers: 2
tls:
  enabled: true
probes: true
port: 80
timeout: 30
commonLabels: {}
account:
  annotations: {}
autoscaling:
  enabled: false
budget:
  enabled: false
cache:
  labels: {}
  annotations: {}
monitor:
  enabled: false
  labels: {}
backup:
  enabled: false
gateway:
  enabled: false
  hosts: []
  addresses: []
  labels: {}
  extraLabels: {}
  relabelings: []
reader:
  serviceAccount:
    create: true
    name: ""
namespaceOverride: ""
