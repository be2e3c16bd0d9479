# The step is asked to stop before it is killed, so its log holds "cleaned up".
version: 1
name: timeout-trap
steps:
- name: install
  timeout: 3s
  run: |
    trap 'echo cleaned "up"; exit 1' TERM
    sleep 60 & wait
