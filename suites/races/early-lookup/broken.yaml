# A chart's hook called a Service by name, once. On a new cluster DNS was not answering yet, and the install failed.
#
# This twin tries once.
version: 1
name: early-lookup-broken
images:
  - curlimages/curl:8.11.1
steps:
  - name: install
    run: helm install agent ../chart --set hook=true
healthy: {stable_for: 0s}
scenarios:
  - name: dns-outage
    faults:
      - {type: dns-outage, for: 2s}
