//! From `tests/suites/health` and `tests/suites/health-recorded`.

use unkind_core::journal::Observation;
use unkind_core::results::AttemptResult;

use crate::{assert_replays, assert_verdict, journal};

fn warnings(result: &AttemptResult) -> Vec<String> {
    result.warnings.iter().map(|warning| format!("{} {}", warning.class, warning.object.name)).collect()
}

#[test]
fn a_broken_install_fails_with_its_class_and_no_warning() {
    let suites = [
        ("health-breaks-dns", "dns-failure"),
        ("health-deletes-dns", "dns-failure"),
        ("health-job-removed", "failed-pods-left"),
        ("health-liveness", "probe-failing"),
        ("health-liveness-command", "probe-failing"),
        ("health-ready-unknown", "rollout-stalled"),
        ("health-slow-crash", "crash-loop"),
        ("health-stale-ready", "rollout-stalled"),
        ("health-stalled", "rollout-stalled"),
        ("health-strict", "service-unreachable"),
        ("health-stuck-terminating", "stuck-terminating"),
        ("health-target-port", "service-unreachable"),
        ("health-webhook", "webhook-unavailable"),
        ("health-webhook-port", "webhook-unavailable"),
        ("secret-common-word", "dns-failure"),
    ];
    for (suite, class) in suites {
        assert_eq!(assert_verdict(&format!("{suite}.baseline"), &format!("failed {class}")).warnings, [], "{suite}");
    }
}

#[test]
fn a_correct_install_passes_with_no_warning_and_no_unmatched_pattern() {
    let suites =
        ["at-rest", "backup-claim", "crashes-once", "cron", "ignore-no-namespace", "ignore-short-name", "listens-late"];
    for suite in suites {
        let result = assert_verdict(&format!("health-{suite}.baseline"), "passed");
        assert_eq!(result.warnings, [], "{suite}");
        assert!(!result.notes.concat().contains("healthy.ignore"), "{suite}");
    }
}

#[test]
fn a_doubtful_install_passes_with_its_warning() {
    let suites = [
        ("job-made-good", "failed-pods-left owned"),
        ("load-balancer-class", "load-balancer-pending web"),
        ("service-selector", "service-unreachable web"),
    ];
    for (suite, warning) in suites {
        assert_eq!(warnings(&assert_verdict(&format!("health-{suite}.baseline"), "passed")), [warning]);
    }
}

#[test]
fn ignore_silences_a_warning_of_any_kind() {
    let mut journal = journal("health-doubts.baseline");
    assert_eq!(assert_replays(&journal, "passed").warnings.len(), 6);
    journal.spec.healthy.ignore =
        ["deploy/by-env", "deployments/store", "gadget/*"].map(|pattern| pattern.parse().unwrap()).into();
    let left = ["stale-config reader", "service-unreachable reader-metrics", "service-unreachable wrong-port"];
    assert_eq!(warnings(&assert_replays(&journal, "passed")), left);
}

#[test]
fn liveness_probes_of_each_kind_were_tried_once_and_passed() {
    let entries = journal("health-at-rest.baseline").entries.into_iter();
    let answers =
        entries.filter_map(|entry| if let Observation::Probed(answers) = entry.saw { Some(answers) } else { None });
    let of_pods: Vec<_> =
        answers.flatten().filter(|(key, _)| key.starts_with("pod/")).map(|(_, answer)| answer).collect();
    assert_eq!(of_pods, [unkind_core::health::probe::Answer::Passed; 3]);
}
