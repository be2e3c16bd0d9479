apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.gauges.example.test
spec:
  group: gauges.example.test
  version: v1
  service: {namespace: default, name: gauges}
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100
