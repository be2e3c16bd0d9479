# Reads the shop's settings from the API server before each upgrade. It does not retry.
apiVersion: batch/v1
kind: Job
metadata:
  name: shop-migrate
  annotations:
    helm.sh/hook: pre-upgrade
spec:
  backoffLimit: 0
  template:
    spec:
      serviceAccountName: shop-migrate
      restartPolicy: Never
      containers:
        - name: migrate
          image: curlimages/curl:8.11.1
          command:
            - sh
            - -ec
            - |
              cd /var/run/secrets/kubernetes.io/serviceaccount
              curl --silent --show-error --fail-with-body --cacert ca.crt --header "Authorization: Bearer $(cat token)" \
                "https://$KUBERNETES_SERVICE_HOST/api/v1/namespaces/{{ .Release.Namespace }}/configmaps/shop"
              echo "migrated to {{ .Values.version }}"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  version: {{ .Values.version | quote }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-migrate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-migrate
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [shop], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-migrate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: shop-migrate}
subjects:
  - {kind: ServiceAccount, name: shop-migrate, namespace: {{ .Release.Namespace }}}
