{{- $host := "hooks.default.svc" }}
{{- $key := genPrivateKey "ecdsa" }}
{{- $ca := genCAWithKey "ca" 1 (genPrivateKey "ecdsa") }}
{{- $stranger := genCAWithKey "stranger" 1 (genPrivateKey "ecdsa") }}
{{- $certificates := dict
  "sound" (genSignedCertWithKey $host nil (list $host) 1 $ca $key)
  "other-name" (genSignedCertWithKey $host nil (list "hooks.shop.svc") 1 $ca $key)
  "common-name" (genSignedCertWithKey $host nil nil 1 $ca $key)
  "expired" (genSignedCertWithKey $host nil (list $host) 0 $ca $key) }}
apiVersion: v1
kind: Secret
metadata: {name: hooks}
data:
  server.py: {{ .Files.Get "server.py" | b64enc }}
  {{- range $name, $certificate := $certificates }}
  {{ $name }}.pem: {{ print $certificate.Cert $certificate.Key | b64enc }}
  {{- end }}
---
apiVersion: v1
kind: Pod
metadata: {name: hooks, labels: {app: hooks}}
spec:
  terminationGracePeriodSeconds: 0
  volumes: [{name: tls, secret: {secretName: hooks}}]
  containers:
  - name: server
    image: python:3.13-slim
    command: [python, /tls/server.py, sound, other-name, common-name, expired]
    readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1}
    volumeMounts: [{name: tls, mountPath: /tls}]
---
apiVersion: v1
kind: Service
metadata: {name: hooks}
spec:
  selector: {app: hooks}
  ports: [{name: a, port: 8440}, {name: b, port: 8441}, {name: c, port: 8442}, {name: d, port: 8443}]
{{- range $name, $differs := dict
  "sound" (dict)
  "other-name" (dict "port" 8441)
  "common-name" (dict "port" 8442)
  "expired" (dict "port" 8443)
  "other-authority" (dict "bundle" $stranger.Cert)
  "no-bundle" (dict "bundle" "")
  "other-path" (dict "path" "/validate")
  "closed-url" (dict "url" "https://127.0.0.1:1/check") }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ $name }}}
webhooks:
- name: check.example.test
  admissionReviewVersions: [v1]
  sideEffects: None
  matchConditions: [{name: own, expression: "object.metadata.name == '{{ $name }}'"}]
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  clientConfig:
    caBundle: {{ dig "bundle" $ca.Cert $differs | b64enc | quote }}
    {{- if $differs.url }}
    url: {{ $differs.url }}
    {{- else }}
    service: {name: hooks, namespace: default, port: {{ dig "port" 8440 $differs }}, path: {{ dig "path" "/check" $differs }}}
    {{- end }}
{{- end }}
