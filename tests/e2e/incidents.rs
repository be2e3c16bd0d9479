//! The incidents, each broken and fixed, and the examples that the manual points to.

use crate::project::{Outcome, Project, repository};

fn arguments(paths: &[&str]) -> Vec<String> {
    paths.iter().map(|path| repository(&format!("suites/{path}"))).chain(["--no-recovery".into()]).collect()
}

fn run(paths: &[&str]) -> Outcome {
    Project::new().run(&arguments(paths).iter().map(String::as_str).collect::<Vec<_>>())
}

fn run_alone(paths: &[&str]) -> Outcome {
    Project::new().run_alone(&arguments(paths).iter().map(String::as_str).collect::<Vec<_>>())
}

#[track_caller]
fn assert_twins(outcome: &Outcome, incident: &str, scenario: &str, class: &str) {
    outcome.assert_verdict(&format!("{incident}-broken"), scenario, &format!("failed {class}"));
    outcome.assert_verdict(&format!("{incident}-fixed"), scenario, "passed");
}

#[test]
fn on_one_node_each_broken_twin_fails_with_its_class_and_each_fixed_twin_passes() {
    let outcome = run(&["incidents/inner-timeout", "incidents/no-startup-retry", "incidents/held-port"]);
    assert_twins(&outcome, "inner-timeout", "slow-load-balancer", "load-balancer-pending");
    assert_twins(&outcome, "no-startup-retry", "busy-api-server", "api-server-unavailable");
    assert_twins(&outcome, "held-port", "held-port", "host-port-conflict");
}

#[test]
fn on_two_workers_each_broken_twin_fails_with_its_class_and_each_fixed_twin_passes() {
    let outcome = run_alone(&["incidents/progress-deadline", "incidents/host-network-surge"]);
    assert_twins(&outcome, "progress-deadline", "slow-node", "rollout-stalled");
    assert_twins(&outcome, "progress-deadline", "slow-image-pull", "image-pull-slow");
    assert_twins(&outcome, "host-network-surge", "same-node", "host-port-conflict");
}

/// The broken twin loses its race in 39% of installs, so 30 in a row win it less than once in a million.
#[test]
fn a_race_that_leaves_failed_pods_is_caught_and_its_fixed_twin_passes() {
    let mut hunt = (0..30).map(|_| run(&["incidents/failed-pods/broken.yaml"]));
    let lost = hunt.find(|outcome| outcome.code != Some(0)).expect("every install passed");
    lost.assert_verdict("failed-pods-broken", "baseline", "failed failed-pods-left");
    run(&["incidents/failed-pods/fixed.yaml"]).assert_verdict("failed-pods-fixed", "baseline", "passed");
}

#[test]
fn the_examples_that_leave_the_nodes_alone_pass_on_one_cluster() {
    let outcome = run(&["examples/chart-matrix", "examples/operator", "examples/stateful-set"]);
    outcome.assert_exit(0);
    assert!(!outcome.stderr.contains("recreating the cluster"), "{}", outcome.stderr);
}

#[test]
fn the_example_that_writes_to_its_nodes_passes_and_costs_a_new_cluster() {
    let outcome = run_alone(&["examples/network-plugin"]);
    outcome.assert_exit(0);
    let reasons: Vec<_> = outcome.stderr.lines().filter(|line| line.contains("recreating the cluster")).collect();
    assert!(!reasons.is_empty() && reasons.iter().all(|why| why.contains("could write to the node's")), "{reasons:?}");
}
