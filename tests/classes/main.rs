//! Each class, caused for real by a suite in `tests/suites/classes`. `make test-classes` runs this.
//!
//! Every failure must get the diagnosis of its recording, which `harness/core/tests/recorded` checks in detail.
//! `make record-classes` replaces the recordings first.

#[allow(dead_code, reason = "the other test binary uses the rest")]
#[path = "../e2e/project.rs"]
mod project;

use std::fs;
use std::sync::{LazyLock, Mutex};

use project::{Outcome, Project, repository};
use serde_json::Value;

const SUITES: &str = "tests/suites/classes";
const RECORDINGS: &str = "harness/core/tests/recorded/evidence";
const FOREIGN_IMAGE: &str = "example.test/foreign:1";

/// The suites' deadlines are short, so a second cluster must not compete for the cores.
static ALONE: Mutex<()> = Mutex::new(());

struct Run {
    outcome: Outcome,
    /// The name of each failure's recording, and its attempt.
    failures: Vec<(String, Value)>,
}

static EVERY_SUITE: LazyLock<Run> = LazyLock::new(|| {
    let (_alone, project) = (ALONE.lock(), Project::new());
    project.shell(&format!("'{}/build-foreign-image'", repository(SUITES)));
    let outcome = project.run_alone(&[&repository(SUITES), "--no-recovery"]);
    project.shell(&format!("docker image rm {FOREIGN_IMAGE}"));
    let failures = failures(&outcome);
    if std::env::var_os("UNKIND_RECORD").is_some() {
        record(&project, &failures);
    }
    Run { outcome, failures }
});

fn scenarios(outcome: &Outcome) -> &[Value] {
    outcome.results["scenarios"].as_array().unwrap_or_else(|| panic!("no results:\n{}", outcome.stderr))
}

fn failures(outcome: &Outcome) -> Vec<(String, Value)> {
    let named = |scenario: &Value| {
        let [suite, name] = ["suite", "name"].map(|key| scenario[key].as_str().unwrap());
        let recording = if name == "baseline" { suite.into() } else { format!("{suite}.{name}") };
        (recording, scenario["attempts"][0].clone())
    };
    scenarios(outcome).iter().map(named).filter(|(_, attempt)| attempt["evidence"].is_string()).collect()
}

fn record(project: &Project, failures: &[(String, Value)]) {
    let folder = repository(RECORDINGS);
    project.shell(&format!("mkdir -p '{folder}'; rm -f '{folder}'/*.json.gz"));
    for (name, attempt) in failures {
        let evidence = project.read(&format!("unkind-results/{}/evidence.json", attempt["evidence"].as_str().unwrap()));
        project.write("evidence.json", evidence.replace(project.home().to_str().unwrap(), "~"));
        project.shell(&format!("gzip -9n <evidence.json >'{folder}/{name}.json.gz'"));
    }
}

fn recorded_diagnosis(name: &str) -> Value {
    let project = Project::new();
    project.shell(&format!("gzip -d <'{}/{name}.json.gz' >evidence.json", repository(RECORDINGS)));
    let explained = project.unkind(&["explain", "evidence.json", "--format", "json"]);
    explained.assert_exit(0);
    serde_json::from_str(&explained.stdout).unwrap()
}

#[test]
fn every_flaw_gets_the_class_that_its_suite_names() {
    let outcome = &EVERY_SUITE.outcome;
    for scenario in scenarios(outcome) {
        let [suite, name] = ["suite", "name"].map(|key| scenario[key].as_str().unwrap());
        if suite == "cluster-setup" {
            outcome.assert_verdict(suite, name, "error cluster-setup");
        } else {
            // A flaw of another class is `failed`, and so is one that did not show.
            assert!(["known-failure", "passed"].map(Value::from).contains(&scenario["verdict"]), "{scenario:#}");
        }
    }
    assert_eq!(EVERY_SUITE.failures.len(), fs::read_dir(repository(RECORDINGS)).unwrap().count());
}

#[test]
fn every_failure_has_the_fingerprint_of_its_recording() {
    let differs = |(name, attempt): &(String, Value)| {
        let (live, recorded) = (&attempt["diagnosis"], recorded_diagnosis(name));
        (live["fingerprint"] != recorded["fingerprint"]).then(|| format!("{name}: {live:#}\nrecorded: {recorded:#}"))
    };
    let differences: Vec<String> = EVERY_SUITE.failures.iter().filter_map(differs).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn every_unrelated_fault_hit() {
    let faulted: Vec<_> = EVERY_SUITE.failures.iter().filter(|(name, _)| name.starts_with("under-faults.")).collect();
    assert!(faulted.len() >= 10);
    for (name, attempt) in faulted {
        let faults = attempt["faults"].as_array().unwrap();
        assert!(
            !faults.is_empty() && faults.iter().all(|fault| fault["hits"].as_u64() > Some(0)),
            "{name}: {faults:?}"
        );
    }
}

#[test]
fn recovery_tells_waiting_from_retrying_from_being_wedged() {
    let expected = [
        ("image-pull-slow", "slow-registry", "by-itself"),
        ("api-server-unavailable", "errors", "on-retry"),
        ("release-conflict", "baseline", "never"),
    ];
    let (_alone, project) = (ALONE.lock(), Project::new());
    let suites = expected.map(|(suite, ..)| repository(&format!("{SUITES}/{suite}.yaml")));
    let outcome = project.run_alone(&suites.each_ref().map(String::as_str));
    for (suite, scenario, recovery) in expected {
        let attempt = outcome.assert_verdict(suite, scenario, &format!("known-failure {suite}"));
        assert_eq!(attempt["recovery"], recovery, "{attempt:#}");
    }
}
