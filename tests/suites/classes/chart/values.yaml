image: busybox:1.37
script: exec httpd -f -p 8080
app: web
# Merged into the specs of the Deployment, its pod and its container.
deployment: {replicas: 1}
pod: {terminationGracePeriodSeconds: 0}
container: {name: web}
# The spec of a Service, if there is to be one.
service: {}
# The script of a hook, if there is to be one.
migrate: ""
