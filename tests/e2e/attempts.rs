//! That each kind of observation really reaches the state machine. Its verdicts are tested on recorded journals.

use std::sync::LazyLock;

use crate::project::{Outcome, Project};

static RUN: LazyLock<Outcome> = LazyLock::new(|| Project::new().copy_suites("attempts").run(&[".", "--no-recovery"]));

#[test]
fn a_fault_stays_for_all_of_its_for_and_no_longer() {
    RUN.assert_verdict("outlasts-fault", "busy", "failed api-server-unavailable");
    let brief = RUN.assert_verdict("outlasts-fault", "brief", "passed");
    assert!(brief["faults"][0]["lasted"].is_null(), "{brief:#}");
}

#[test]
fn helm_test_can_be_the_health_command() {
    RUN.assert_verdict("helm-test", "baseline", "passed");
}

#[test]
fn a_steps_own_full_volume_is_no_error_of_the_machine() {
    assert_eq!(RUN.scenario("own-volume-full", "baseline")["verdict"], "failed");
}

#[test]
fn a_step_that_times_out_runs_its_trap() {
    let attempt = RUN.assert_verdict("timeout-trap", "baseline", "failed unknown");
    assert!(attempt["output"].as_str().unwrap().contains("cleaned up"), "{attempt:#}");
}

#[test]
fn a_cluster_whose_scheduler_died_fails_its_reset_and_a_dead_controller_manager_is_an_error() {
    let scenarios = ["--scenario", "scheduler-dies-unnoticed", "--scenario", "controller-manager-dies"];
    let run = Project::new().copy_suites("control-plane").run_alone(&[&["."], &scenarios[..]].concat());
    run.assert_verdict("control-plane", "scheduler-dies-unnoticed", "passed");
    assert!(run.stderr.contains("recreating the cluster, because after a reset"), "{}", run.stderr);
    let attempt = run.assert_verdict("control-plane", "controller-manager-dies", "error cluster-setup");
    assert!(attempt["message"].as_str().unwrap().contains("kube-controller-manager"), "{attempt:#}");
    run.assert_exit(3);
}
