apiVersion: example.test/v1
kind: Stain
metadata: {name: stain, namespace: mess, finalizers: [example.test/nobody-removes-this]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: mess}
webhooks:
  - name: nobody.example.test
    failurePolicy: Fail
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: {service: {name: absent, namespace: mess}}
    rules: [{apiGroups: ["", example.test], apiVersions: [v1], operations: ["*"], resources: [configmaps, pods, stains]}]
