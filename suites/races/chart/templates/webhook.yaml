{{- if eq .Values.program "webhook" }}
{{- $host := printf "%s.%s.svc" .Release.Name .Release.Namespace }}
{{- $tls := genSelfSignedCertWithKey $host nil (list $host) 365 (genPrivateKey "ecdsa") }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-tls
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $tls.Cert }}
  tls.key: {{ b64enc $tls.Key }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {app: {{ .Release.Name }}}
  ports:
    - {name: https, port: 443, targetPort: 8443}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ .Release.Name }}
webhooks:
  - name: issuers.example.test
    admissionReviewVersions: [v1]
    sideEffects: None
    matchConditions:
      - {name: issuer, expression: "object.metadata.name == 'issuer'"}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}
    clientConfig:
      service: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
      caBundle: {{ b64enc $tls.Cert }}
{{- end }}
