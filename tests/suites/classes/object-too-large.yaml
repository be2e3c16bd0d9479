# A client-side apply copies the object into an annotation, which has a lower limit.
version: 1
name: object-too-large
known_failure: object-too-large
steps:
  - name: install
    run: |
      head -c 300000 /dev/zero | tr '\0' a |
        kubectl create configmap dashboards --from-file all=/dev/stdin --dry-run=client -o json | kubectl apply -f -
