//! The action's own shell steps, as a matrix of two shards and the job that merges them would run them.

use serde_json::Value;

use crate::project::{Outcome, Project, Slot, binary, repository};

const SUITE: &str = r#"version: 1
name: marked <b>up</b>
steps:
  - name: install
    run: |
      printf '::error::from the step\n<script>x</script>\n'
      [ "$UNKIND_SCENARIO" = baseline ] || [ $((UNKIND_ATTEMPT % 3)) != 0 ]
healthy: {stable_for: 0s}
scenarios:
  - {name: "::warning::*racy*", repeat: 6}
"#;

/// Tests, failures, errors and skipped, as junitparser counts them from the cases.
const COUNT: &str = "import sys, junitparser as j
x = j.JUnitXml.fromfile(sys.argv[1]); x.update_statistics(); print(x.tests, x.failures, x.errors, x.skipped)";

/// A script to stand for the binary, since the action has no input for `--reuse`.
fn on_shared_cluster(slot: &Slot) -> String {
    let reuse = r#"[ "$1" != run ] || set -- run --reuse "${@:2}""#;
    format!("#!/bin/bash\n{reuse}\nXDG_STATE_HOME='{}' exec '{}' \"$@\"\n", slot.state().display(), binary())
}

fn step(project: &Project, id: &str, inputs: &[(&str, &str)]) -> Outcome {
    let action: Value = serde_saphyr::from_str(&std::fs::read_to_string(repository("action.yml")).unwrap()).unwrap();
    let step = action["runs"]["steps"].as_array().unwrap().iter().find(|step| step["id"] == id).unwrap();
    let mut bash = project.command("bash");
    bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"].as_str().unwrap()]);
    bash.env("GITHUB_ACTIONS", "true")
        .env("GITHUB_WORKSPACE", project.path(""))
        .env("RUNNER_TEMP", project.temporary());
    bash.env("GITHUB_PATH", project.path("path")).env("GITHUB_STEP_SUMMARY", project.path(&format!("summary-{id}")));
    for (variable, expression) in step["env"].as_object().into_iter().flatten() {
        let name = expression.as_str().unwrap().trim_start_matches("${{ inputs.").trim_end_matches(" }}");
        let default = action["inputs"][name]["default"].as_str().unwrap_or_default();
        bash.env(variable, inputs.iter().find(|input| input.0 == name).map_or(default, |input| input.1));
    }
    project.outcome(&mut bash)
}

#[test]
fn two_shards_run_by_the_action_merge_into_one_report_that_other_tools_read() {
    let (project, slot) = (Project::new(), Slot::share());
    project.write("ci/my suite.yaml", SUITE).write("unkind", on_shared_cluster(&slot));
    step(&project, "binary", &[("binary", "unkind")]).assert_exit(0);
    step(&project, "kind", &[]).assert_exit(0);
    let count = |file: &std::path::Path| {
        project.assert_valid_junit(file);
        project.outcome(project.command("python3").args(["-c", COUNT]).arg(file)).stdout
    };

    let shard =
        |shard| step(&project, "run", &[("suites", "ci/my suite.yaml"), ("shard", shard), ("no-recovery", "true")]);
    let first = shard("1/2");
    first.assert_exit(1);
    assert_eq!(count(&project.output_file("junit_").unwrap()), "2 1 0 0\n");
    let commands: Vec<_> = first.stdout.lines().map(str::trim_start).filter(|line| line.starts_with("::")).collect();
    assert!(commands.iter().any(|line| line.starts_with("::error file=ci/my suite.yaml,line=10,")), "{commands:#?}");
    let own = ["::group::", "::endgroup::", "::error file=", "::stop-commands::"];
    assert!(commands.iter().all(|line| own.iter().any(|start| line.starts_with(start))), "{commands:#?}");
    assert!(!project.read("summary-run").contains("<b>up"));
    assert!(step(&project, "report", &[]).stdout.contains("shard 2/2 of"));

    shard("2/2").assert_exit(1);
    step(&project, "gc", &[]).assert_exit(0);
    step(&project, "report", &[]).assert_exit(1);
    assert_eq!(count(&project.path("unkind-results/junit_merged.xml")), "2 1 0 0\n");
    assert!(project.read("unkind-results/junit_merged.xml").contains("2 of 6"));
    assert!(!project.read("unkind-results/report.html").contains("<script>x"));
}
