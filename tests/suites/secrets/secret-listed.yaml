# Expected: baseline is failed.
# Run with LICENCE set. It is printed, as are a registry's password and a Secret that is refused as protobuf.
version: 1
name: secret-listed
secrets: [LICENCE]
steps:
- name: install
  run: |
    part=$(printf registry-%s PARTSECRET) refused=$(printf refused-%s PROTOSECRET)
    set -x
    echo "licensed to $LICENCE"
    kubectl create secret docker-registry pull --docker-username me --docker-password "$part"
    kubectl create secret generic Bad_Name --from-literal "p=$refused"
