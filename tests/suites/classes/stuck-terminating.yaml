# Nothing removes the finalizer.
version: 1
name: stuck-terminating
known_failure: stuck-terminating
steps:
  - name: install
    run: |
      kubectl create configmap settings
      kubectl patch configmap settings --patch '{"metadata": {"finalizers": ["example.test/cleanup"]}}'
      kubectl delete configmap settings --timeout 3s
