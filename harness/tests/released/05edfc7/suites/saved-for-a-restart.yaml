version: 1
name: restart
env: {INSTALL_TIMEOUT: "44s"}
images:
  - "nginx:1.27"
steps:
  - name: install
    precondition: true
    run: |
      helm upgrade --install landing-page ../../shop --wait --timeout "$INSTALL_TIMEOUT"
  - name: restart-1
    action: restart-workloads
    expect: {max_downtime: 0s, keeps_data: true}
healthy: {within: 44s, stable_for: 2s}
