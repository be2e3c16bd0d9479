# The software's own volume is full; the machine is fine.
version: 1
name: own-volume-full
steps:
- name: install
  run: 'echo "write /data/wal: no space left on device" >&2; exit 1'
