# Expected: baseline is passed.
# Things that are idle on purpose, a Service behind a NetworkPolicy, and each kind of liveness probe, passing.
version: 1
name: health-at-rest
images: [busybox:1.37]
steps:
- name: install
  run: |
    kubectl apply -f - <<'EOF'
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gadgets.example.test}
    spec:
      group: example.test
      scope: Namespaced
      names: {plural: gadgets, kind: Gadget}
      versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
              status:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                default: {conditions: [{type: Ready, status: Unknown, reason: Pending}]}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: zero}
    spec:
      replicas: 0
      selector: {matchLabels: {app: zero}}
      template:
        metadata: {labels: {app: zero}}
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, 'echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: zero}
    spec: {selector: {app: zero}, ports: [{port: 80}]}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: paused}
    spec:
      paused: true
      selector: {matchLabels: {app: paused}}
      template:
        metadata: {labels: {app: paused}}
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, 'echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
    ---
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: nowhere}
    spec:
      selector: {matchLabels: {app: nowhere}}
      template:
        metadata: {labels: {app: nowhere}}
        spec:
          terminationGracePeriodSeconds: 1
          nodeSelector: {no-such: node}
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, 'echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: nowhere}
    spec: {selector: {app: nowhere}, ports: [{port: 80}]}
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {name: suspended}
    spec:
      suspend: true
      template:
        spec:
          restartPolicy: Never
          containers: [{name: app, image: 'busybox:1.37', command: [sh, -c, 'true']}]
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: unused}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
    ---
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: on-delete}
    spec:
      serviceName: on-delete
      updateStrategy: {type: OnDelete}
      selector: {matchLabels: {app: on-delete}}
      template:
        metadata: {labels: {app: on-delete}}
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, 'echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
            livenessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 300}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: on-delete}
    spec: {selector: {app: on-delete}, ports: [{name: placeholder, port: 1234}], clusterIP: None}
    ---
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: partition}
    spec:
      updateStrategy: {rollingUpdate: {partition: 1}}
      selector: {matchLabels: {app: partition}}
      template:
        metadata: {labels: {app: partition}}
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, 'echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
            env: [{name: PAGE, value: /tmp/index.html}]
            livenessProbe: {exec: {command: [test, -f, $(PAGE)]}, initialDelaySeconds: 300}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: guarded}
    spec:
      selector: {matchLabels: {app: guarded}}
      template:
        metadata: {labels: {app: guarded}}
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, 'echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
            ports: [{name: http, containerPort: 8080}]
            livenessProbe: {httpGet: {port: http, path: /index.html}, initialDelaySeconds: 300}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: guarded}
    spec: {selector: {app: guarded}, ports: [{name: http, port: 80, targetPort: http}, {name: dns, port: 53, protocol: UDP}]}
    ---
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: nobody}
    spec: {podSelector: {matchLabels: {app: guarded}}, policyTypes: [Ingress]}
    EOF
    kubectl wait crd/gadgets.example.test --for condition=Established
    kubectl apply -f - <<'EOF'
    apiVersion: example.test/v1
    kind: Gadget
    metadata: {name: suspended}
    spec: {suspend: true}
    EOF
    kubectl wait statefulset --all --for jsonpath={.status.readyReplicas}=1 --timeout 90s
- name: upgrade
  run: |
    kubectl set env statefulset --all VERSION=2
healthy: {stable_for: 2s}
