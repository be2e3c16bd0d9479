//! The API proxy: unfelt without a fault, and exact with one.

use std::sync::LazyLock;

use serde_json::json;

use crate::project::{Outcome, Project};

/// With the luck that the scenario `half` had.
static RUN: LazyLock<(Outcome, String)> = LazyLock::new(|| {
    let project = Project::new();
    let outcome = project.copy_suites("api").run_alone(&[".", "--no-recovery", "--seed", "7"]);
    (outcome, std::fs::read_to_string(project.path("luck")).unwrap_or_default())
});

#[test]
fn watches_logs_exec_port_forward_http2_and_large_bodies_pass_through() {
    RUN.0.assert_verdict("streams", "baseline", "passed");
}

#[test]
fn suites_with_the_same_setup_share_a_cluster() {
    assert_eq!(RUN.0.stderr.matches("creating the cluster").count(), 1, "{}", RUN.0.stderr);
}

#[test]
fn each_mode_and_filter_hits_what_it_names_and_spares_the_rest() {
    let faults = &RUN.0.assert_verdict("busy", "modes", "passed")["faults"];
    assert_eq!(faults[0]["by_workload"], json!({"pod/default/one": 1, "pod/default/two": 1}));
    assert_eq!(faults[6]["by_workload"], json!({"step/call": 1}));
}

#[test]
fn each_workload_has_its_own_time_from_its_first_hit() {
    RUN.0.assert_verdict("busy", "each-its-own-time", "passed");
}

#[test]
fn a_rate_fails_some_requests_and_counts_just_those() {
    let hits = &RUN.0.assert_verdict("busy", "half", "passed")["faults"][0]["hits"];
    assert!(RUN.1.contains('.') && *hits == RUN.1.matches('x').count(), "{hits} hits in {}", RUN.1);
}

#[test]
fn a_pod_that_goes_around_the_proxy_leaves_the_fault_untested() {
    let attempt = RUN.0.assert_verdict("busy", "around", "inconclusive fault-not-hit");
    assert!(attempt["message"].as_str().unwrap().contains("Pod default/one goes around the proxy"));
}
