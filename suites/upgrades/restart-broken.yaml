# A migration fails on the volume that it has already migrated.
version: 1
name: restart-broken
images: [registry:2]
known_failure: crash-loop
steps:
  - name: install
    run: helm install store ./store --wait --set migratesOnlyOnce=true
  - name: restart
    action: restart-workloads
healthy: {within: 15s, stable_for: 1s}
