# Two managers apply different values to one field.
version: 1
name: field-manager-conflict
known_failure: field-manager-conflict
steps:
  - name: install
    run: |
      apply() {
        kubectl create configmap settings --from-literal "mode=$1" --dry-run=client -o yaml |
          kubectl apply --server-side --field-manager "$1" -f -
      }
      apply operator
      apply installer
