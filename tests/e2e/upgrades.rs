//! That expectations and actions really observe and act. `make test-upgrades` runs every twin, ten times.

use std::sync::LazyLock;

use crate::project::{Outcome, Project, repository};

static RUN: LazyLock<Outcome> = LazyLock::new(|| {
    let suites = [
        "suites/upgrades/downtime-broken.yaml",
        "suites/upgrades/restart-broken.yaml",
        "tests/suites/upgrades/helm-create.yaml",
    ];
    let [first, second, third] = suites.map(repository);
    Project::new().run(&[&first, &second, &third, "--no-recovery"])
});

#[test]
fn a_rollout_with_no_readiness_probe_is_seen_to_drop_requests() {
    let attempt = RUN.assert_verdict("downtime-broken", "baseline", "known-failure downtime");
    assert!(attempt["downtime"][0]["seconds"].as_f64().unwrap() > 0.0, "{attempt:#}");
}

#[test]
fn the_chart_of_helm_create_keeps_every_expectation_when_it_is_installed_again() {
    let attempt = RUN.assert_verdict("helm-create-again", "baseline", "passed");
    assert_eq!(attempt["downtime"][0]["seconds"], 0.0);
}

#[test]
fn a_workload_is_really_restarted() {
    assert_eq!(RUN.assert_verdict("restart-broken", "baseline", "known-failure crash-loop")["step"], "restart");
}

#[test]
fn a_worker_is_really_drained_and_really_restarted() {
    let [drain, reboot] = ["drain", "reboot"].map(|name| repository(&format!("suites/upgrades/{name}-broken.yaml")));
    let run = Project::new().run_alone(&[&drain, &reboot, "--no-recovery"]);
    run.assert_verdict("drain-broken", "baseline", "known-failure eviction-blocked");
    assert_eq!(run.assert_verdict("reboot-broken", "baseline", "known-failure crash-loop")["step"], "reboot");
}
