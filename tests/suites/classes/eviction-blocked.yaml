# The budget needs the only replica. The script hides the error, so only the API server's Status tells.
version: 1
name: eviction-blocked
known_failure: eviction-blocked
images: [busybox:1.37]
steps:
  - name: install
    run: |
      helm install shop ./chart --wait --timeout 2m
      kubectl create poddisruptionbudget web --selector app=web --min-available 1
      kubectl wait poddisruptionbudget web --for jsonpath='{.status.currentHealthy}'=1
      pod=$(kubectl get pods --selector app=web -o jsonpath='{.items[0].metadata.name}')
      echo "{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"$pod\"}}" |
        kubectl create --raw "/api/v1/namespaces/default/pods/$pod/eviction" -f - 2>/dev/null
