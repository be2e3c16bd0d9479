#!/bin/bash
# Prints a CRD for each kind that is named. Only Widget's status is a subresource.
for kind; do
  subresources={}
  [ "$kind" != Widget ] || subresources='{status: {}}'
  cat <<CRD
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ${kind,,}s.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {plural: ${kind,,}s, kind: $kind}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: $subresources
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
CRD
done
