# A StatefulSet with a claim, from plain manifests. Its data must outlive an upgrade.
version: 1
name: stateful-set

images:
  - nginx:1.16.0
  - nginx:1.27

steps:
  # The claim names no StorageClass, so it gets kind's default one.
  - name: install
    run: |
      kubectl apply -f manifests/
      kubectl rollout status statefulset/archive --timeout 2m
  # Fails on a volume that an earlier attempt wrote to: every attempt must get an empty one.
  - name: write
    run: kubectl exec archive-0 -- sh -c 'set -C; echo "order 1001" >/usr/share/nginx/html/orders'
    # What to run instead when trying recovery, as this step cannot run twice.
    retry: kubectl exec archive-0 -- sh -c 'echo "order 1001" >/usr/share/nginx/html/orders'
  - name: upgrade
    run: |
      kubectl set image statefulset/archive nginx=nginx:1.27
      kubectl rollout status statefulset/archive --timeout 2m

# The claim must be bound and the pod ready, without being named here. Only the data needs a command.
healthy:
  within: 30s
  stable_for: 2s
  run: kubectl get --raw /api/v1/namespaces/default/pods/archive-0/proxy/orders | grep 'order 1001'

scenarios:
  # A StatefulSet stops the old pod first, so nothing serves while the new image is on its way.
  - name: slow-pull-on-upgrade
    faults:
      - {type: slow-image-pull, delay: 5s, during: upgrade}
