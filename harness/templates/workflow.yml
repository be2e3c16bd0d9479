name: unkind

on:
  pull_request:
  merge_group:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  install:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    name: ${{ matrix.arch }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # Build here any of the suite's `images` that are not published. The runners have Docker, kind, kubectl and Helm.
      - uses: OWNER/unkind@VERSION
        with:
          suites: SUITE
          leg: ${{ matrix.arch }}

  # One page for both architectures, in this job's summary and in the artifact unkind-report.
  report:
    needs: install
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: OWNER/unkind@VERSION
        with:
          command: report
          expect: amd64,arm64
