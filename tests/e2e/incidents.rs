//! The incidents, each broken and fixed, and the examples that the manual points to.

use std::sync::LazyLock;

use crate::project::{Outcome, Project, repository};

fn run(folders: &[&str]) -> Outcome {
    let paths: Vec<_> = folders.iter().map(|folder| repository(&format!("suites/{folder}"))).collect();
    Project::new().run(&[&["--no-recovery"][..], &paths.iter().map(String::as_str).collect::<Vec<_>>()].concat())
}

static INCIDENTS: LazyLock<Outcome> = LazyLock::new(|| run(&["incidents"]));

#[test]
fn each_broken_twin_fails_with_its_class_and_each_fixed_twin_passes() {
    for (incident, scenario, class) in [
        ("progress-deadline", "slow-node", "rollout-stalled"),
        ("progress-deadline", "slow-image-pull", "image-pull-slow"),
        ("inner-timeout", "slow-load-balancer", "load-balancer-pending"),
        ("host-network-surge", "same-node", "host-port-conflict"),
        ("no-startup-retry", "busy-api-server", "api-server-unavailable"),
        ("held-port", "held-port", "host-port-conflict"),
    ] {
        INCIDENTS.assert_verdict(&format!("{incident}-broken"), scenario, &format!("failed {class}"));
        INCIDENTS.assert_verdict(&format!("{incident}-fixed"), scenario, "passed");
    }
    INCIDENTS.assert_verdict("failed-pods-fixed", "baseline", "passed");
}

#[test]
fn every_example_passes_and_only_the_one_that_writes_to_its_nodes_costs_a_new_cluster() {
    let outcome = run(&["examples"]);
    outcome.assert_exit(0);
    let reasons: Vec<_> = outcome.stderr.lines().filter(|line| line.contains("recreating the cluster")).collect();
    assert!(!reasons.is_empty() && reasons.iter().all(|why| why.contains("could write to the node's")), "{reasons:?}");
}
