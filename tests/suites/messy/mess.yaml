apiVersion: v1
kind: Namespace
metadata: {name: mess}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: stubborn, namespace: mess}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: stains.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: Stain, plural: stains}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: mess
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules: [{apiGroups: [example.test], resources: [stains], verbs: [get]}]
---
# The shell is process 1 and has no handler, so SIGTERM does nothing.
apiVersion: v1
kind: Pod
metadata: {name: stubborn, namespace: mess}
spec:
  serviceAccountName: stubborn
  hostNetwork: true
  terminationGracePeriodSeconds: 600
  containers: [{name: stubborn, image: "busybox:1.37", command: [sh, -c, "httpd -p 7777; while :; do sleep 1; done"]}]
---
apiVersion: v1
kind: Service
metadata: {name: mess, namespace: mess}
spec: {type: LoadBalancer, ports: [{port: 80, nodePort: 30777}]}
