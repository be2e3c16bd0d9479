version: 1
name: nothing-there
steps:
  - name: restart
    action: restart-workloads
    expect: {max_downtime: 0s}
healthy: {stable_for: 0s}
