//! From `tests/suites/attempts` and `tests/suites/control-plane`.

use unkind_core::journal::Observation;

use crate::{assert_replays, assert_verdict, journal};

#[test]
fn a_pod_that_dies_late_in_a_faults_for_fails_and_one_that_outlasts_it_passes() {
    assert_verdict("outlasts-fault.busy", "failed api-server-unavailable");
    assert_eq!(assert_verdict("outlasts-fault.brief", "passed").faults[0].lasted, None);
}

#[test]
fn the_same_pass_is_inconclusive_without_its_hits() {
    let mut journal = journal("outlasts-fault.brief");
    journal.entries.retain(|entry| !matches!(entry.saw, Observation::FaultHit { .. }));
    assert_replays(&journal, "inconclusive fault-not-hit");
}

#[test]
fn the_pod_of_helm_test_does_not_end_the_health_command() {
    assert_verdict("helm-test.baseline", "passed");
}

#[test]
fn a_steps_words_do_not_make_an_error() {
    let result = unkind_core::attempt::replay(&journal("own-volume-full.baseline")).unwrap().result;
    assert_eq!(result.verdict.to_string(), "failed");
    assert_ne!(result.class.unwrap().as_str(), "cluster-setup");
}

#[test]
fn what_a_trap_prints_after_the_timeout_is_in_the_result() {
    assert!(assert_verdict("timeout-trap.baseline", "failed unknown").output.unwrap().contains("cleaned up"));
}

#[test]
fn a_dead_scheduler_or_controller_manager_is_an_error_that_names_it() {
    for part in ["scheduler", "controller-manager"] {
        let result = assert_verdict(&format!("control-plane.{part}-dies"), "error cluster-setup");
        assert!(result.message.unwrap().contains(&format!("kube-{part}")));
        assert!(!result.diagnosis.unwrap().advice.contains("cgroup"));
    }
}
