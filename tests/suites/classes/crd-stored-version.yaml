# The new CRD drops the version in which its objects are stored.
version: 1
name: crd-stored-version
known_failure: crd-stored-version
steps:
  - name: install
    run: kubectl apply -f manifests/crd.yaml
  - name: upgrade
    run: sed s/v1alpha1/v2/ manifests/crd.yaml | kubectl apply -f -
