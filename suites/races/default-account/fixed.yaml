# A script created a namespace and then a pod in it. On a busy cluster the namespace had no default ServiceAccount
# yet, and the pod was refused.
#
# This twin waits for the ServiceAccount.
version: 1
name: default-account-fixed
images:
  - curlimages/curl:8.11.1
steps:
  - name: install
    run: |
      kubectl create namespace shop
      kubectl wait serviceaccount/default --namespace shop --for create --timeout 2m
      kubectl run check --namespace shop --image curlimages/curl:8.11.1 --restart Never -- --version
healthy: {stable_for: 0s}
scenarios:
  - name: slow-controllers
    faults:
      - {type: slow-controllers, for: 10s}
