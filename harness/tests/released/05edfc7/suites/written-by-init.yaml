# yaml-language-server: $schema=unkind.schema.json
version: 1
name: landing-page
images:
  - "nginx:1.27"
steps:
  - name: install
    run: helm upgrade --install landing-page ../shop --wait --timeout 5m
  - name: upgrade
    run: helm upgrade --install landing-page ../shop --wait --timeout 5m
    expect: {no_changes: true}
  - name: restart
    action: restart-workloads
    expect: {keeps_data: true} # add max_downtime: 0s if you promise none
teardown:
  - name: uninstall
    run: helm uninstall landing-page --wait --timeout 5m
    expect: {no_leftovers: true}
scenarios:
  - name: slow-pulls
    faults: [{type: slow-image-pull, delay: 10s}]
  - name: killed-pod
    faults: [{type: kill-pod, during: restart}]
