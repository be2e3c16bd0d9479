# The incident suites on both architectures and three Kubernetes versions. Their broken twins are meant to fail,
# so no leg fails the workflow: the last job does, unless every verdict is the one in conformance.jq.
name: Conformance

on:
  schedule:
    - cron: "23 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    uses: ./.github/workflows/build.yml

  leg:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        machine:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
        # From the notes of kind v0.33.0. An image is made for one release of kind, so change them together.
        kubernetes:
          - version: v1.34.11
            digest: sha256:44e222ee2132dab25ff87301682f89eb82c7880ea3a1bf543bfe9708fd08d67d
          - version: v1.36.4
            digest: sha256:099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed
          - version: v1.37.0
            digest: sha256:a1ed56cfb0e7b93589bdf97c8cd566405a265939e3620fc4f5de89adff580ae5
        shard: [1/2, 2/2]
    name: ${{ matrix.machine.arch }} ${{ matrix.kubernetes.version }} ${{ matrix.shard }}
    runs-on: ${{ matrix.machine.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: binary-${{ matrix.machine.arch }}
      - uses: ./
        continue-on-error: true
        with:
          binary: unkind-linux-${{ matrix.machine.arch }}
          kind-version: v0.33.0
          node-image: kindest/node:${{ matrix.kubernetes.version }}@${{ matrix.kubernetes.digest }}
          suites: suites/incidents
          repeat: 4
          shard: ${{ matrix.shard }}
          seed: ${{ github.run_number }}

  report:
    needs: [build, leg]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    env:
      LEGS: amd64-v1_34,amd64-v1_36,amd64-v1_37,arm64-v1_34,arm64-v1_36,arm64-v1_37
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: binary-amd64
      - uses: ./
        continue-on-error: true
        with:
          command: report
          binary: unkind-linux-amd64
          expect: ${{ env.LEGS }}
      - uses: mikepenz/action-junit-report@v6
        with:
          report_paths: unkind-results/junit_merged.xml
          # Without a check of its own, it needs no permission to write.
          annotate_only: true
          detailed_summary: true
          require_tests: true
      - name: Check that each twin did as it should
        run: |
          GITHUB_STEP_SUMMARY='' unkind report unkind-results --expect "$LEGS" --format json > report.json || true
          jq --null-input --raw-output --from-file .github/conformance.jq report.json
