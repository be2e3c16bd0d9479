//! What the health check tries from the nodes. Its other verdicts are replayed from journals, in the core's tests.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::project::{Outcome, Project};

static RUN: LazyLock<Outcome> = LazyLock::new(|| Project::new().copy_suites("health").run(&[".", "--no-recovery"]));

#[test]
fn what_is_idle_on_purpose_passes_and_no_liveness_probe_that_would_pass_is_waited_for() {
    let attempt = RUN.assert_verdict("health-at-rest", "baseline", "passed");
    assert_eq!(attempt["warnings"], json!([]));
    // The probes' first tries would come after 300 s.
    assert!(attempt["seconds"].as_f64().unwrap() < 300.0);
}

#[test]
fn what_may_be_broken_warns_once() {
    let attempt = RUN.assert_verdict("health-doubts", "baseline", "passed");
    let brief = |warning: &Value| json!([warning["class"], warning["object"]["name"]]);
    let expected = json!([
        ["stale-config", "by-env"],
        ["stale-config", "reader"],
        ["data-at-risk", "store"],
        ["rollout-stalled", "untouched"],
        ["service-unreachable", "reader-metrics"],
        ["service-unreachable", "wrong-port"],
    ]);
    assert_eq!(attempt["warnings"].as_array().unwrap().iter().map(brief).collect::<Value>(), expected);
    assert_eq!(RUN.stdout.matches("refuses connections on port 80").count(), 1, "{}", RUN.stdout);
    assert!(RUN.stdout.contains("deploy/absent"), "{}", RUN.stdout);
}

#[test]
fn a_liveness_probe_that_will_kill_is_waited_for_beyond_within() {
    RUN.assert_verdict("health-liveness-command", "baseline", "failed probe-failing");
}

#[test]
fn dns_that_looks_well_and_no_longer_answers_fails() {
    RUN.assert_verdict("health-breaks-dns", "baseline", "failed dns-failure");
}
