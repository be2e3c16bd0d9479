# A hook lists Secrets with an account that may not. Helm deletes the failed hook.
version: 1
name: rbac-denied
known_failure: rbac-denied
images: [curlimages/curl:8.11.1]
steps:
  - name: install
    run: |
      helm install shop ./chart --wait --timeout 1m --values - <<'END'
      image: curlimages/curl:8.11.1
      migrate: |
        cd /var/run/secrets/kubernetes.io/serviceaccount
        curl -sS --fail-with-body --cacert ca.crt -H "Authorization: Bearer $(cat token)" \
          "https://$KUBERNETES_SERVICE_HOST/api/v1/namespaces/default/secrets"
      END
