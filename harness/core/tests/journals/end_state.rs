//! From `tests/suites/end-state`: an operator that makes random passwords, generated names, times and a counter.

use unkind_core::attempt::{Conclusion, replay};
use unkind_core::results::Verdict;

use crate::{assert_verdict, journal};

#[test]
fn an_operator_that_is_ready_and_idle_fails_with_what_it_never_made() {
    let told = assert_verdict("idle-broken.version", "failed state-diverged").diagnosis.unwrap().to_string();
    for words in
        ["Deployment default/package-server is missing", "Component default/packages has no status", "/version"]
    {
        assert!(told.contains(words), "{told}");
    }
}

#[test]
fn an_operator_that_falls_back_to_another_value_fails_with_that_value() {
    let summary = assert_verdict("idle-broken.settings", "failed state-diverged").diagnosis.unwrap().summary;
    assert_eq!(summary, "ConfigMap default/community has data.mode `bare`, where the baseline had `full`.");
}

#[test]
fn an_operator_that_asks_again_much_later_is_waited_for() {
    let Conclusion { result, evidence, .. } = replay(&journal("idle-fixed.version")).unwrap();
    let server = evidence.objects.iter().find(|seen| seen.object.name() == "package-server").unwrap();
    assert_eq!(result.verdict, Verdict::Passed);
    assert!(server.created_at.unwrap() > evidence.steps[0].ended_at + 8.0);
}

#[test]
fn the_baseline_waits_for_work_that_begins_after_its_pods_are_ready_and_not_for_a_counter() {
    let conclusion = replay(&journal("idle-fixed.baseline")).unwrap();
    let recorded = serde_json::to_string(&conclusion.end_state.unwrap()).unwrap();
    assert!(["package-server", "plan-*", "Succeeded"].iter().all(|words| recorded.contains(words)), "{recorded}");
    assert!(!recorded.contains("\"program\""), "a step made that: {recorded}");
    assert!(conclusion.result.seconds < journal("idle-fixed.baseline").spec.healthy.within.as_secs_f64());
}
