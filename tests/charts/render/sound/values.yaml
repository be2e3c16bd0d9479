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

# What follows is sound too, though each fails under some value that a careless check would give it.
traps:
  # A list, whatever its default says.
  tolerations: {}
  # Kubernetes takes only a few words here, and a number there.
  pullPolicy: Always
  nodePort: ""
  serviceType: NodePort
  # A mount needs its volume.
  extraVolumeMounts: []
  extraVolumes: []
  # The user makes these.
  existingSecret: ""
  createConfig: true
  # This needs hosts, and that is refused in so many words.
  ingress:
    enabled: false
    hosts: []
  unsupported: false
  # False stands for "not set".
  minReadySeconds: false
  # Plain words, though only a loop over the section shows that.
  listeners:
    web:
      trusted: []
  # Only text reads this.
  greeting: hello
  banner: "{{ .Values.traps.greeting }}"
  extraObjects: []
  # Each is the name of a file in the chart.
  seeds: []
  # A port's number in quotes is the caller's slip, though the template compares it as text.
  probe: {}
  # One entry is read as a number, and all are printed.
  settings: {}
