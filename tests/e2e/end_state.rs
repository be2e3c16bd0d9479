//! What takes more than one attempt to tell. The journals of `harness/core/tests/journals` show the rest.

use crate::project::{Project, repository};

#[test]
fn an_operator_that_stops_working_fails_and_what_a_step_changes_on_purpose_is_no_difference() {
    let outcome = Project::new().run(&[&repository("tests/suites/end-state/on-purpose.yaml"), "--no-recovery"]);
    outcome.assert_verdict("on-purpose", "harmless", "passed");
    let attempt = outcome.assert_verdict("on-purpose", "version", "failed state-diverged");
    let told = attempt["diagnosis"].to_string();
    assert!(told.contains("Deployment default/package-server is missing"), "{told}");
    assert!(!told.contains("default/baseline"), "{told}");
}

#[test]
fn a_shard_that_has_only_the_scenario_is_held_to_a_baseline_too() {
    let suite = repository("tests/suites/end-state/idle-broken.yaml");
    let outcome = Project::new().run(&[&suite, "--no-recovery", "--shard", "2/3"]);
    outcome.assert_verdict("idle-broken", "version", "failed state-diverged");
}

#[test]
fn an_operator_is_killed_between_the_write_that_was_asked_for_and_its_answer() {
    let outcome = Project::new().run(&[&repository("tests/suites/operator/trusts-status.yaml"), "--no-recovery"]);
    assert_eq!(outcome.assert_verdict("trusts-status", "after-password", "passed")["faults"][0]["hits"], 1);
    let attempt = outcome.assert_verdict("trusts-status", "after-plan", "failed state-diverged");
    assert!(attempt["diagnosis"]["summary"].as_str().unwrap().contains("is extra"), "{attempt:#}");
}
