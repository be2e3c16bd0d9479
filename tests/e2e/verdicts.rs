//! Every verdict, and what a run leaves for its readers.

use std::fs;
use std::sync::LazyLock;

use serde_json::Value;

use crate::project::{Outcome, Project, binary};

const USERS_KUBECONFIG: &str = "{apiVersion: v1, kind: Config, current-context: production,
clusters: [{name: production, cluster: {server: 'https://127.0.0.1:1'}}],
contexts: [{name: production, context: {cluster: production}}]}";

struct Run {
    outcome: Outcome,
    kubeconfig: String,
    /// Every file that the run wrote, by its path in the output folder.
    files: Vec<(String, String)>,
    explained: Value,
}

static RUN: LazyLock<Run> = LazyLock::new(|| {
    let project = Project::new();
    project.copy_suites("verdicts").shell("helm create web; mkdir ~/.kube; echo mine >~/notes");
    let kubeconfig = project.home().join(".kube/config");
    fs::write(&kubeconfig, USERS_KUBECONFIG).unwrap();
    let mut run = project.command(&binary());
    run.args(["run", ".", "--no-recovery", "--verbose"]).env("KUBECONFIG", &kubeconfig);
    run.env("HELM_KUBEAPISERVER", "https://127.0.0.1:1").env("HELM_KUBECONTEXT", "production");
    let outcome = project.on_shared_cluster(&mut run);
    project.assert_valid_junit(&project.output_file("junit_").unwrap_or_else(|| panic!("{}", outcome.stderr)));
    let files = project.shell("find unkind-results -type f");
    let files = files.lines().map(|path| (path["unkind-results/".len()..].to_owned(), project.read(path))).collect();
    let folder = outcome.scenario("crash-loop", "baseline")["attempts"][0]["evidence"].as_str().unwrap_or_default();
    let explained = project.unkind(&["explain", &format!("unkind-results/{folder}"), "--format", "json"]);
    let explained = serde_json::from_str(&explained.stdout).unwrap_or_default();
    Run { outcome, kubeconfig: fs::read_to_string(kubeconfig).unwrap(), files, explained }
});

fn hits(attempt: &Value) -> Vec<u64> {
    attempt["faults"].as_array().unwrap().iter().map(|fault| fault["hits"].as_u64().unwrap()).collect()
}

fn file(part: &str) -> &'static str {
    &RUN.files.iter().find(|(path, _)| path.contains(part)).unwrap_or_else(|| panic!("no file {part}")).1
}

#[test]
fn the_chart_of_helm_create_installs_upgrades_and_answers_on_its_address_under_faults_too() {
    RUN.outcome.assert_verdict("helm-create", "baseline", "passed");
    let attempt = RUN.outcome.assert_verdict("helm-create", "slow", "passed");
    assert_eq!(hits(attempt), [1, 1]);
    assert_eq!(attempt["faults"][1]["by_workload"]["deployment/default/web"], 1);
}

#[test]
fn an_upgrade_to_a_mistyped_image_is_image_unavailable_under_an_api_fault_that_it_survives() {
    let attempt = RUN.outcome.assert_verdict("helm-create", "mistyped", "failed image-unavailable");
    assert!(hits(attempt)[0] > 0);
}

#[test]
fn a_step_that_exits_0_and_leaves_a_crash_loop_fails_and_its_scenarios_are_skipped() {
    RUN.outcome.assert_verdict("crash-loop", "baseline", "failed crash-loop");
    RUN.outcome.assert_verdict("crash-loop", "never-run", "skipped");
    RUN.outcome.assert_exit(1);
}

#[test]
fn a_fault_that_cannot_hit_is_inconclusive_and_says_why() {
    let attempt = RUN.outcome.assert_verdict("table", "no-service", "inconclusive fault-not-hit");
    assert!(attempt["message"].as_str().unwrap().contains("no Service of type LoadBalancer"));
}

#[test]
fn each_row_of_the_table_of_verdicts_is_reached() {
    for (scenario, verdict) in [
        ("baseline", "passed"),
        ("flaky", "flaky unknown"),
        ("known", "known-failure unknown"),
        ("other-class", "failed unknown"),
        ("fixed-since", "failed unexpected-pass"),
        ("precondition", "error precondition"),
    ] {
        RUN.outcome.assert_verdict("table", scenario, verdict);
    }
    assert_eq!(RUN.outcome.scenario("table", "precondition-is-spared")["verdict"], "skipped");
    assert_eq!(RUN.outcome.scenario("table", "hangs")["attempts"][0]["diagnosis"]["deadline"]["owner"], "step");
}

#[test]
fn a_check_with_nothing_to_judge_says_so() {
    assert!(
        RUN.outcome.assert_verdict("table", "baseline", "passed")["notes"].to_string().contains("nothing to judge")
    );
}

#[test]
fn a_crash_that_recovered_is_reported_and_fails_max_restarts() {
    let attempt = RUN.outcome.assert_verdict("restarts", "once", "failed crash-loop");
    assert!(attempt["notes"].to_string().contains("app in Pod default/app once"), "{attempt:#}");
}

#[test]
fn what_teardown_leaves_is_listed() {
    let notes = &RUN.outcome.assert_verdict("restarts", "baseline", "passed")["notes"];
    assert_eq!(notes[0], "teardown left behind: Pod default/app");
}

#[test]
fn steps_cannot_reach_the_users_cluster_and_the_users_kubeconfig_is_unchanged() {
    RUN.outcome.assert_verdict("isolation", "baseline", "passed");
    assert_eq!(RUN.kubeconfig, USERS_KUBECONFIG);
}

/// Its validity is checked where the run is made.
#[test]
fn the_junit_holds_what_a_step_printed_whatever_the_bytes() {
    RUN.outcome.assert_verdict("table", "bytes", "failed unknown");
    assert!(file("junit_").contains("::error::made up"));
}

#[test]
fn the_evidence_folder_holds_logs_objects_and_a_timeline_and_explains_the_same() {
    assert!(file("crash-loop/baseline/1/logs/default/app-").starts_with("login [masked:"));
    assert!(file("crash-loop/baseline/1/objects/deployment/default/app.json").contains("busybox:1.37"));
    let timeline = file("helm-create/mistyped/1/timeline.txt");
    assert!(
        ["step ", "fault ", "event ", "state ", "api ", "pull "].iter().all(|source| timeline.contains(source)),
        "{timeline}"
    );
    assert_eq!(RUN.explained, RUN.outcome.scenario("crash-loop", "baseline")["attempts"][0]["diagnosis"]);
}

#[test]
fn no_output_holds_a_secrets_value_or_a_key() {
    assert!(file("crash-loop/baseline/1/steps/1-install.log").contains("client-key-data: [masked"));
    let printed = [("stdout".into(), RUN.outcome.stdout.clone()), ("stderr".into(), RUN.outcome.stderr.clone())];
    for (name, text) in RUN.files.iter().chain(&printed) {
        for secret in ["correct-horse-battery", "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5", "LS0tLS1CRUdJTiBSU0Eg"] {
            assert!(!text.contains(secret), "{name} holds {secret}");
        }
    }
}
