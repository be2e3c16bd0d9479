{{- /* An upgrade keeps the certificate, so that the API server trusts the old pod and the new one alike. */}}
{{- $tls := (lookup "v1" "Secret" .Release.Namespace "widgets-tls").data }}
{{- if not $tls }}
{{- $host := printf "widgets.%s.svc" .Release.Namespace }}
{{- $made := genSelfSignedCert $host nil (list $host) 365 }}
{{- $tls = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: widgets-tls
type: kubernetes.io/tls
data: {{ toJson $tls }}
---
apiVersion: v1
kind: Service
metadata:
  name: widgets
spec:
  selector: {app: widgets}
  ports:
    - {name: https, port: 443, targetPort: 8443}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: widgets
webhooks:
  - name: widgets.example.test
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 3
    rules:
      - {apiGroups: [example.test], apiVersions: [v1], resources: [widgets], operations: [CREATE, UPDATE]}
    clientConfig:
      service: {name: widgets, namespace: {{ .Release.Namespace }}, path: /validate}
      caBundle: {{ get $tls "tls.crt" }}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.info.example.test
spec:
  group: info.example.test
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: widgets, namespace: {{ .Release.Namespace }}}
  caBundle: {{ get $tls "tls.crt" }}
