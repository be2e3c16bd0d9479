name: unkind
description: Run Kubernetes installs and upgrades on kind under faults, or merge the results of a matrix of such runs.
branding:
  icon: zap
  color: red

inputs:
  command:
    description: "`run`, `explore` or `bisect`; or `report`, which merges what this workflow's other jobs uploaded."
    default: run
  suites:
    description: The suite files or folders, one a line. `bisect` takes one file.
  path:
    description: For `explore`, charts, folders of charts, kustomizations, manifests or suites, one a line.
  since:
    description: >-
      For `explore`, a commit: only the charts that changed since then are taken, and only new findings fail. On a pull
      request or in a merge queue the default is the base branch, and `none` takes every chart and finding.
  setup:
    description: For `explore`, manifests to apply once to each cluster, one path a line.
  sample:
    description: For `explore`, custom resources for the operator under test, one path a line.
  scenario:
    description: For `run`, globs of the scenarios, one a line. For `bisect`, the name of one.
  variant:
    description: KEY=GLOB filters on a suite's matrix, one a line.
  repeat:
    description: For `run`, the number of attempts of each scenario.
  platform:
    description: For `run` and `explore`, the platforms that the software promises, such as linux/arm64, one a line.
  seed:
    description: The seed of every random choice.
  node-image:
    description: The kind node image, which sets the Kubernetes version.
  kind-config:
    description: A kind config to use in place of each suite's own.
  shard:
    description: I/N runs part I of the attempts of `run`, or of the probes of `explore`, split into N.
  leg:
    description: A name for this leg, in place of one like amd64-v1_34.
  fresh:
    description: "`true` makes a new cluster for each attempt."
    default: "false"
  no-recovery:
    description: "`true` skips finding out whether a failure recovers."
    default: "false"
  jobs:
    description: How many attempts run side by side, or `auto`.
  fail-early:
    description: "For `run`, `true` stops a step as soon as it can no longer succeed."
    default: "false"
  budget:
    description: For `explore`, how long it may take, such as 10m.
  probe:
    description: For `explore`, globs of the only probes to try, one a line.
  skip:
    description: For `explore`, globs of the probes to leave out, one a line.
  from:
    description: For `explore`, the release to upgrade from.
  values:
    description: For `explore`, files of values for the chart, one a line.
  set:
    description: For `explore`, KEY=VALUE settings for the chart, one a line.
  namespace:
    description: For `explore`, the namespace to install into.
  vary:
    description: For `bisect`, KEY=LOW..HIGH, such as delay=0s..5m.
  resolution:
    description: For `bisect`, how close the two ends must come.
  require:
    description: For `bisect`, a value that the install must survive for the step to pass.
  expect:
    description: For `report`, the legs that must have results, with commas between them.
  compare:
    description: For `report`, a folder of earlier results.
  only-new:
    description: "For `report` with `compare`, `true` fails only for what newly fails."
    default: "false"
  out:
    description: The folder for results, which is uploaded.
    default: unkind-results
  artifact:
    description: >-
      The name of the upload. `report` merges those that start with `unkind-results-`. The default is
      `unkind-results-JOB-INDEX`, by the job and its place in the matrix, or `unkind-report` for `report`. If that name is
      taken, a checksum of the inputs and the runner is added, so set this only when two uses differ in none of those.
  binary:
    description: The path of an unkind binary. Without it, the action downloads its release's binary, or builds one if there is none.
  kind-version:
    description: A kind release to use, such as v0.33.0. Set it with `node-image`. Without it, the runner's own kind is used, or else v0.33.0.

# No script holds an expression: inputs arrive through `env`, where they can only be text.
runs:
  using: composite
  steps:
    - id: binary
      name: Get unkind
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: |
        if [[ ! $INPUT_COMMAND =~ ^(run|explore|bisect|report)$ ]]; then
          echo "::error::The input 'command' must be run, explore, bisect or report."
          exit 2
        fi
        mkdir -p "$RUNNER_TEMP/unkind-bin"
        if [[ -n $INPUT_BINARY ]]; then
          install -m 755 -- "$INPUT_BINARY" "$RUNNER_TEMP/unkind-bin/unkind"
        else
          bash "$GITHUB_ACTION_PATH/.github/get-binary.sh" "$RUNNER_TEMP/unkind-bin/unkind"
        fi
        echo "$RUNNER_TEMP/unkind-bin" >> "$GITHUB_PATH"

    - id: kind
      name: Get kind
      if: inputs.command != 'report'
      shell: bash
      env:
        INPUT_KIND_VERSION: ${{ inputs.kind-version }}
      run: |
        if present=$(kind version 2> /dev/null) && [[ -z $INPUT_KIND_VERSION || $present == "kind $INPUT_KIND_VERSION "* ]]; then
          exit 0
        fi
        version=${INPUT_KIND_VERSION:-v0.33.0}
        if [[ ! $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]]; then
          echo "::error::The input 'kind-version' must look like v0.33.0."
          exit 2
        fi
        file=kind-linux-amd64
        [[ $RUNNER_ARCH != ARM64 ]] || file=kind-linux-arm64
        release=https://github.com/kubernetes-sigs/kind/releases/download/$version
        cd "$RUNNER_TEMP"
        curl --fail --silent --show-error --location --retry 5 --max-time 300 --remote-name-all "$release/$file" "$release/$file.sha256sum"
        sha256sum --check --quiet "$file.sha256sum"
        install -m 755 "$file" unkind-bin/kind

    - id: run
      name: Run unkind
      if: inputs.command != 'report'
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_SUITES: ${{ inputs.suites }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_SETUP: ${{ inputs.setup }}
        INPUT_SAMPLE: ${{ inputs.sample }}
        INPUT_SCENARIO: ${{ inputs.scenario }}
        INPUT_VARIANT: ${{ inputs.variant }}
        INPUT_REPEAT: ${{ inputs.repeat }}
        INPUT_PLATFORM: ${{ inputs.platform }}
        INPUT_SEED: ${{ inputs.seed }}
        INPUT_NODE_IMAGE: ${{ inputs.node-image }}
        INPUT_KIND_CONFIG: ${{ inputs.kind-config }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_LEG: ${{ inputs.leg }}
        INPUT_FRESH: ${{ inputs.fresh }}
        INPUT_NO_RECOVERY: ${{ inputs.no-recovery }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_FAIL_EARLY: ${{ inputs.fail-early }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_PROBE: ${{ inputs.probe }}
        INPUT_SKIP: ${{ inputs.skip }}
        INPUT_FROM: ${{ inputs.from }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_SET: ${{ inputs.set }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_VARY: ${{ inputs.vary }}
        INPUT_RESOLUTION: ${{ inputs.resolution }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_OUT: ${{ inputs.out }}
        BASE_REF: ${{ github.base_ref || github.event.merge_group.base_ref }}
      run: |
        arguments=()
        each_line() {
          while read -r line; do
            [[ -z $line ]] || arguments+=("$1$line")
          done <<< "$2"
        }
        switch() {
          case ${2,,} in
            true) arguments+=("--$1") ;;
            false | "") ;;
            *) echo "::error::The input '$1' must be true or false." && exit 2 ;;
          esac
        }
        out=$INPUT_OUT
        if [[ $out == unkind-results && -e Chart.yaml ]] && { [[ $INPUT_COMMAND == explore ]] || ! grep -qs unkind .helmignore; }; then
          # Helm packs every file in a chart, so unkind would choose a folder of its own, which the upload would miss.
          out=$RUNNER_TEMP/unkind-results
          echo "out=$out" >> "${GITHUB_OUTPUT:-/dev/null}"
        fi
        # A checkout has one commit by default. This fetches more of both sides, until they meet.
        base=${BASE_REF#refs/heads/}
        fetch_base() (
          # A checkout with `path` is below the workspace.
          read -r target <<< "$INPUT_PATH"
          [[ ! -d $target ]] || cd -- "$target" || exit
          head=$(git rev-parse HEAD) || exit
          for depth in 2 50 2147483647; do
            ! git merge-base "origin/$base" HEAD &> /dev/null || exit 0
            [[ $(git rev-parse --is-shallow-repository) == true ]] || depth=
            # A lesser depth would cut the history that the job has.
            [[ -z $depth ]] || ((depth >= $(git rev-list --count HEAD))) || continue
            git fetch --quiet --no-tags ${depth:+"--depth=$depth"} origin "$head" "+refs/heads/$base:refs/remotes/origin/$base" || exit
          done
          git merge-base "origin/$base" HEAD > /dev/null
        )
        since=$INPUT_SINCE
        if [[ $INPUT_COMMAND == explore && -z $since && $GITHUB_EVENT_NAME =~ ^(pull_request|merge_group)$ ]]; then
          if fetch_base; then
            since=origin/$base
          else
            echo "::warning::The base branch could not be fetched, so every chart and finding counts. Check out with fetch-depth: 0."
          fi
        fi
        [[ $since == none ]] || each_line --since= "$since"
        each_line --setup= "$INPUT_SETUP"
        each_line --sample= "$INPUT_SAMPLE"
        # An input of another command is passed on too, so that unkind refuses it by name.
        each_line --scenario= "$INPUT_SCENARIO"
        each_line --variant= "$INPUT_VARIANT"
        each_line --repeat= "$INPUT_REPEAT"
        each_line --platform= "$INPUT_PLATFORM"
        each_line --seed= "$INPUT_SEED"
        each_line --node-image= "$INPUT_NODE_IMAGE"
        each_line --kind-config= "$INPUT_KIND_CONFIG"
        each_line --shard= "$INPUT_SHARD"
        each_line --leg= "$INPUT_LEG"
        each_line --jobs= "$INPUT_JOBS"
        each_line --budget= "$INPUT_BUDGET"
        each_line --probe= "$INPUT_PROBE"
        each_line --skip= "$INPUT_SKIP"
        each_line --from= "$INPUT_FROM"
        each_line --values= "$INPUT_VALUES"
        each_line --set= "$INPUT_SET"
        each_line --namespace= "$INPUT_NAMESPACE"
        each_line --vary= "$INPUT_VARY"
        each_line --resolution= "$INPUT_RESOLUTION"
        each_line --require= "$INPUT_REQUIRE"
        each_line --out= "$out"
        switch fresh "$INPUT_FRESH"
        switch fail-early "$INPUT_FAIL_EARLY"
        switch no-recovery "$INPUT_NO_RECOVERY"
        arguments+=(--)
        each_line "" "$INPUT_SUITES"
        each_line "" "$INPUT_PATH"
        # A name may be uploaded once, and the calls of a reusable workflow share their job and matrix index. Not random:
        # the upload of a job that is run again must replace the earlier one.
        call=$(echo "$RUNNER_OS $RUNNER_ARCH $UNKIND_NODE_IMAGE $INPUT_COMMAND ${arguments[*]}" | cksum)
        echo "call=${call%% *}" >> "${GITHUB_OUTPUT:-/dev/null}"
        # A cancellation signals only this process. One stream keeps progress inside its log group.
        exec "$RUNNER_TEMP/unkind-bin/unkind" "$INPUT_COMMAND" "${arguments[@]}" 2>&1

    - name: Download the results
      if: inputs.command == 'report'
      uses: actions/download-artifact@v8
      with:
        pattern: unkind-results-*
        path: ${{ inputs.out }}

    - id: report
      name: Merge the results
      if: inputs.command == 'report'
      shell: bash
      env:
        INPUT_EXPECT: ${{ inputs.expect }}
        INPUT_COMPARE: ${{ inputs.compare }}
        INPUT_ONLY_NEW: ${{ inputs.only-new }}
        INPUT_OUT: ${{ inputs.out }}
      run: |
        mkdir -p -- "$INPUT_OUT"
        only_new=
        [[ ${INPUT_ONLY_NEW,,} != true ]] || only_new=--only-new
        exec "$RUNNER_TEMP/unkind-bin/unkind" report "--out=$INPUT_OUT" "--expect=${INPUT_EXPECT//$'\n'/,}" \
          ${INPUT_COMPARE:+"--compare=$INPUT_COMPARE"} ${only_new:+"$only_new"} -- "$INPUT_OUT"

    - id: upload
      name: Upload the results
      if: always()
      continue-on-error: ${{ !inputs.artifact && inputs.command != 'report' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact || (inputs.command == 'report' && 'unkind-report') || format('unkind-results-{0}-{1}', github.job, strategy.job-index) }}
        path: ${{ steps.run.outputs.out || inputs.out }}
        if-no-files-found: ignore

    - name: Upload the results under a longer name, as the usual one is taken
      if: always() && steps.upload.outcome == 'failure' && steps.upload.conclusion == 'success'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ format('unkind-results-{0}-{1}-{2}', github.job, strategy.job-index, steps.run.outputs.call) }}
        overwrite: true
        path: ${{ steps.run.outputs.out || inputs.out }}
        if-no-files-found: ignore

    - id: gc
      name: Remove what a killed run left
      if: always() && inputs.command != 'report'
      shell: bash
      run: |
        [[ ! -x $RUNNER_TEMP/unkind-bin/unkind ]] || exec "$RUNNER_TEMP/unkind-bin/unkind" gc
