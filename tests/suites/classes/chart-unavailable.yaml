# The chart's repository was never added.
version: 1
name: chart-unavailable
known_failure: chart-unavailable
steps:
  - name: install
    run: helm install shop storefront/shop
