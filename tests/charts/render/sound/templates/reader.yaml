{{- with .Values.reader }}
{{- if .serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .serviceAccount.name | default "shop-reader" }}, namespace: {{ include "shop.namespace" $ }}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader, namespace: {{ include "shop.namespace" $ }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
  - kind: ServiceAccount
    name: {{ .serviceAccount.name | default "shop-reader" }}
    namespace: {{ include "shop.namespace" $ }}
{{- end }}
