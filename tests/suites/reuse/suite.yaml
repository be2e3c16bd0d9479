# The test builds the image and writes settings.yaml, and changes them between runs.
version: 1
name: reuse
cluster: {load_balancer: false}
images: [alpine/kubectl:1.34.1, '${APP}']
env: {APP: '${APP}'}
setup:
  - kubectl apply -f settings.yaml
  - kubectl create secret generic login --from-literal "password=$(printf kept-%s SETUPSECRET)"
  - kubectl run resident --image alpine/kubectl:1.34.1 --command -- sleep 3600
steps:
  - name: install
    run: |
      echo "$KIND_CLUSTER_NAME" >>clusters
      kubectl exec resident -- kubectl get --raw /version
      kubectl create service loadbalancer theirs --tcp 80
      kubectl run app --image "$APP" --restart Never -- cat /edition
      kubectl wait pod/app --for 'jsonpath={.status.phase}=Succeeded' --timeout 2m
      kubectl logs app >>editions
      [ "$(kubectl get service theirs -o 'jsonpath={.status.loadBalancer}')" = '{}' ]
healthy: {stable_for: 0s, ignore: [service/default/theirs]}
