# Expected: baseline is passed, with warnings.
# One of each thing that warns and that no other suite has, and a pattern that matches nothing.
version: 1
name: health-doubts
images: [busybox:1.37]
steps:
- name: install
  run: |
    kubectl create configmap settings --from-literal level=1 --from-literal other=1
    kubectl create secret generic login --from-literal pin=1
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
    metadata: {name: reader}
    spec:
      selector: {matchLabels: {app: reader}}
      template:
        metadata: {labels: {app: reader}}
        spec:
          terminationGracePeriodSeconds: 1
          volumes: [{name: login, secret: {secretName: login}}]
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, 'echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
            readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
            volumeMounts: [{name: login, mountPath: /pin, subPath: pin}]
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: wrong-port}
    spec: {selector: {app: reader}, ports: [{name: a, port: 80, targetPort: 9090}, {name: b, port: 8080}]}
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: reader-metrics}
    spec: {selector: {app: reader}, ports: [{port: 9100, targetPort: metrics}]}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: by-env}
    spec:
      selector: {matchLabels: {app: by-env}}
      template:
        metadata: {labels: {app: by-env}}
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, 'echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
            env: [{name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: level}}}]
    ---
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: store}
    spec:
      selector: {matchLabels: {app: store}}
      template:
        metadata: {labels: {app: store}}
        spec:
          terminationGracePeriodSeconds: 1
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}, {name: settings, configMap: {name: settings}}]
          containers:
          - name: app
            image: busybox:1.37
            command: [sh, -c, 'echo hi >/tmp/index.html; exec httpd -f -p 8080 -h /tmp']
            env: [{name: OTHER, valueFrom: {configMapKeyRef: {name: settings, key: other}}}]
            volumeMounts: [{name: data, mountPath: /data}, {name: settings, mountPath: /settings}]
    EOF
    kubectl wait crd/gadgets.example.test --for condition=Established
    kubectl apply -f - <<'EOF'
    apiVersion: example.test/v1
    kind: Gadget
    metadata: {name: untouched}
    spec: {}
    EOF
    kubectl wait deployment --all --for condition=Available --timeout 90s
- name: upgrade
  run: |
    kubectl rollout restart deployment/store
    kubectl rollout status deployment/store
    kubectl patch configmap settings -p '{"data": {"level": "2"}}'
    kubectl patch secret login -p '{"stringData": {"pin": "2"}}'
healthy: {stable_for: 1s, ignore: deploy/absent}
