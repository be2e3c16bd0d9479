version: 1
name: with-service.port
env: {INSTALL_TIMEOUT: "39s"}
images:
  - "nginx:1.27"
steps:
  - name: install
    run: |
      helm upgrade --install landing-page ../../shop --wait --timeout "$INSTALL_TIMEOUT" --set service.port=8080
healthy: {within: 39s, stable_for: 2s, strict: true}
