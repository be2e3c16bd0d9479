apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ledgers.example.test
spec:
  group: example.test
  names: {kind: Ledger, plural: ledgers}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                image: {type: string}
                currency: {type: string}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
