# Expected: baseline is passed, with the warning rbac-denied.
# Only "refused" is warned of: "curious" asks once what it may do, and "early" gets its role late.
version: 1
name: verdict-rbac-refused
images: [curlimages/curl:8.11.1]
steps:
- name: install
  run: |
    ./caller.sh refused 'while true; do ask /apis/apps/v1/namespaces/default/deployments; ask /version; sleep 3; done'
    ./caller.sh curious 'ask /api/v1/nodes; exec sleep 86400'
    ./caller.sh early 'while true; do ask /api/v1/namespaces/default/configmaps; sleep 2; done'
    kubectl wait deployment --all --for condition=Available --timeout 90s
    sleep 8
    kubectl create rolebinding early --clusterrole view --serviceaccount default:early
