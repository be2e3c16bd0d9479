//! From `suites/upgrades` and `tests/suites/upgrades`.

use unkind_core::evidence::MomentSource;
use unkind_core::journal::{Entry, Observation};
use unkind_core::results::AttemptResult;

use crate::{assert_replays, assert_verdict, journal};

fn summary(result: AttemptResult) -> String {
    result.diagnosis.unwrap().summary
}

#[test]
fn each_broken_twin_fails_with_its_class_and_says_what_a_maintainer_needs() {
    for (twin, class, words) in [
        ("downtime", "downtime", &["Service default/web was down for", "no preStop hook", "no readiness probe"][..]),
        ("repeat", "not-idempotent", &["Secret default/web was changed in data.password,"]),
        ("data", "data-at-risk", &["subPath \"registry\" of PersistentVolumeClaim default/store"]),
        ("leftovers", "leftovers", &["ConfigMap default/web-bootstrap", "pre-install hook"]),
        ("drain", "eviction-blocked", &["PodDisruptionBudget default/web"]),
        ("restart", "crash-loop", &["File exists"]),
        ("reboot", "crash-loop", &["container prepare"]),
    ] {
        let summary = summary(assert_verdict(&format!("{twin}-broken.baseline"), &format!("failed {class}")));
        assert!(words.iter().all(|words| summary.contains(words)), "{summary}");
    }
}

#[test]
fn each_broken_twin_is_advised_to_do_what_its_fixed_twin_does() {
    for (twin, words) in [
        ("downtime", "a readiness probe, and a preStop sleep"),
        ("repeat", "`lookup`"),
        ("data", "at /var/lib/registry with no subPath"),
        ("leftovers", "hook-delete-policy: hook-succeeded"),
        ("drain", "at least 2 replicas"),
        ("restart", "container store safe to repeat"),
        ("reboot", "container prepare safe to repeat"),
    ] {
        let replayed = unkind_core::attempt::replay(&journal(&format!("{twin}-broken.baseline"))).unwrap();
        let advice = replayed.result.diagnosis.unwrap().advice;
        assert!(advice.contains(words), "{twin}: {advice}");
    }
}

#[test]
fn fixed_twins_pass_with_no_warning() {
    for twin in ["downtime", "repeat", "data", "leftovers", "drain"] {
        assert_eq!(assert_verdict(&format!("{twin}-fixed.baseline"), "passed").warnings, []);
    }
}

#[test]
fn the_store_really_loses_its_data_in_the_broken_twin_only() {
    for (twin, words) in [("broken", "the blob is gone"), ("fixed", "the blob is there")] {
        let says = |saw: &Observation| matches!(saw, Observation::StepEnded { output, .. } if output.contains(words));
        assert!(journal(&format!("data-{twin}.baseline")).entries.iter().any(|entry| says(&entry.saw)), "{twin}");
    }
}

#[test]
fn downtime_is_on_the_timeline_and_is_in_the_results_also_inside_its_limit() {
    let failed = assert_verdict("downtime-broken.baseline", "failed downtime");
    assert!(failed.timeline.iter().any(|moment| moment.source == MomentSource::Service && moment.bad));
    let mut journal = journal("downtime-broken.baseline");
    let upgrade = journal.spec.steps.last_mut().unwrap();
    upgrade.expect.max_downtime = Some(std::time::Duration::from_secs(60));
    assert_eq!(assert_replays(&journal, "passed").downtime[0].seconds, failed.downtime[0].seconds);
}

#[test]
fn a_pod_that_can_run_on_no_other_node_is_not_counted_as_downtime() {
    assert_verdict("stranded.baseline", "passed");
    let mut journal = journal("stranded.baseline");
    journal.entries.retain(|entry| !matches!(entry.saw, Observation::Stranded { .. }));
    // A failure also has the machine checked, which this pass never did.
    let saw = Observation::MachineChecked { defects: Vec::new(), node_logs: Vec::new() };
    journal.entries.push(Entry { at: journal.entries.last().unwrap().at, saw });
    assert_replays(&journal, "failed downtime");
}

#[test]
fn a_reboot_keeps_the_fault_and_its_restarts_are_nobodys_fault() {
    assert!(assert_verdict("reboot-under-fault.busy", "passed").faults[0].hits > 0);
}

#[test]
fn an_action_or_a_probe_that_finds_nothing_is_inconclusive() {
    let message = assert_verdict("nothing-there.baseline", "inconclusive fault-not-hit").message.unwrap();
    assert!(message.contains("no Service under test answered") && message.contains("nothing to act on"), "{message}");
}
