name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v3
      - name: Install what needs root
        run: |
          sudo apt-get update
          sudo apt-get install --yes libxml2-utils
          # Ubuntu otherwise denies Chromium the namespace that its sandbox is made of.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
