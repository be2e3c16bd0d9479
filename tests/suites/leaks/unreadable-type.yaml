# The stored version changes, and the webhook that would convert to it does not exist.
version: 1
name: unreadable-type
steps:
  - name: install
    run: |
      schema='schema: {openAPIV3Schema: {type: object}}'
      kubectl create -f - <<END
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: archives.example.test}
      spec:
        group: example.test
        scope: Cluster
        names: {plural: archives, kind: Archive}
        versions: [{name: v1, served: true, storage: true, $schema}]
      END
      kubectl wait crd/archives.example.test --for condition=Established
      echo '{apiVersion: example.test/v1, kind: Archive, metadata: {name: a}}' | kubectl create -f -
      kubectl patch crd archives.example.test --type merge --patch "
      spec:
        versions: [{name: v1, served: true, storage: false, $schema}, {name: v2, served: true, storage: true, $schema}]
        conversion:
          strategy: Webhook
          webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: absent, namespace: default}}}"
healthy: {within: 5s, stable_for: 1s}
