# The script's own check fails.
version: 1
name: unknown
known_failure: unknown
steps:
  - name: install
    run: |
      echo "FAIL: expected 3 rows, got 2"
      exit 1
