# The script calls a Service that selects no pod.
version: 1
name: service-unreachable
known_failure: service-unreachable
steps:
  - name: install
    run: |
      kubectl create service clusterip web --tcp 80:8080
      kubectl wait endpoints web --for create
      kubectl get --raw /api/v1/namespaces/default/services/web:80-8080/proxy/
