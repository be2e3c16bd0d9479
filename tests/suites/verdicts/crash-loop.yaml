version: 1
name: crash-loop
images: [busybox:1.37]
steps:
  - name: install
    run: |
      kubectl create secret generic database --from-literal password=correct-horse-battery
      kubectl create deployment app --image busybox:1.37 -- sh -c 'echo "login correct-horse-battery refused"; exit 3'
      kubectl get secret database -o yaml
      cat "$KUBECONFIG"
healthy: {within: 8s, stable_for: 8s}
scenarios:
  - name: never-run
    faults: [{type: slow-node, cpus: 1}]
