//! Failing early.

use serde_json::Value;

use super::*;

fn waiting(name: &str, state: Value, restarts: u64) -> Observation {
    let Observation::Changed { object, edited } = pod(name, "Pending", false) else { unreachable!() };
    let mut object = Value::clone(&object);
    object["status"]["containerStatuses"] =
        json!([{"name": "app", "restartCount": restarts, "state": {"waiting": state}}]);
    Observation::Changed { object: object.into(), edited }
}

fn crashed(restarts: u64) -> Observation {
    waiting("app", json!({"reason": "CrashLoopBackOff"}), restarts)
}

/// When a health check that allows 100 s gave its verdict.
fn ends_at(faults: &str, script: Vec<(f64, Observation)>) -> f64 {
    let spec = AttemptSpec { fail_early: true, ..spec("steps: [{name: a, run: a}], healthy: {within: 100s}", faults) };
    play(&spec, script, |_| None).result.seconds.round()
}

#[test]
fn an_image_that_does_not_exist_ends_the_wait_at_once_and_a_failing_pull_after_its_second_try() {
    for (message, seconds) in [("rpc error: code = NotFound desc = no", 1.0), ("connection reset", 21.0)] {
        let pod = waiting("app", json!({"reason": "ErrImagePull", "message": message}), 0);
        assert_eq!(ends_at("", vec![(0.5, pod)]), seconds, "{message}");
    }
}

#[test]
fn a_third_crash_ends_the_wait_unless_a_fault_or_a_pod_that_is_starting_may_be_why() {
    let crashes = || vec![(0.5, crashed(0)), (2.0, crashed(1)), (13.0, crashed(2)), (34.0, crashed(3))];
    assert_eq!(ends_at("", crashes()), 13.0);
    assert_eq!(ends_at("{type: kill-pod}", crashes()), 101.0);
    let database = vec![(0.5, pod("db", "Running", false)), (20.0, pod("db", "Running", true))];
    assert_eq!(ends_at("", [crashes(), database].concat()), 34.0);
}

#[test]
fn a_third_crash_ends_the_wait_under_a_port_that_stays_held_unless_recovery_is_tested() {
    let crashes = || vec![(0.5, crashed(0)), (2.0, crashed(1)), (13.0, crashed(2))];
    let held = "{type: held-port, port: 9100}";
    assert_eq!(ends_at(held, crashes()), 13.0);
    for faults in ["{type: held-port, port: 9100, for: 60s}", "{type: held-port, port: 9100}, {type: kill-pod}"] {
        assert_eq!(ends_at(faults, crashes()), 101.0, "{faults}");
    }
    let spec = AttemptSpec { fail_early: true, recovery: true, ..spec(ONE_STEP, held) };
    assert!(play(&spec, crashes(), |_| None).result.recovery.is_some());
}

#[test]
fn a_step_that_cannot_succeed_is_stopped_and_not_run_again() {
    let spec = AttemptSpec { fail_early: true, recovery: true, ..spec(ONE_STEP, "") };
    let script = vec![(0.5, waiting("app", json!({"reason": "ErrImageNeverPull"}), 0))];
    let end = StepEnd::Exit(137);
    let played = play(&spec, script, |command| match command {
        Command::RunStep { .. } => Some(Observation::Tick),
        Command::StopStep => {
            Some(Observation::StepInterrupted { started_at: 0.0, ended_at: 1.0, end, output: String::new() })
        }
        _ => None,
    });
    assert_eq!((played.when(&Command::StopStep), played.result.class().as_str()), (1.0, "image-unavailable"));
    assert_eq!(played.commands.iter().filter(|(_, command)| matches!(command, Command::RunStep { .. })).count(), 1);
}

#[test]
fn a_namespace_that_waits_for_an_api_ends_the_wait_once_no_pod_could_serve_it() {
    let changed = |object: Value| (0.5, Observation::Changed { object: object.into(), edited: true });
    let message = "Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs: \
        gauges.example.test/v1: stale GroupVersion discovery: gauges.example.test/v1";
    let namespace = changed(json!({
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {"name": "shop", "uid": "shop", "deletionTimestamp": "2026-01-01T00:00:00Z"},
        "status": {"conditions": [{"type": "NamespaceDeletionDiscoveryFailure", "status": "True", "message": message}]},
    }));
    let api = |group: &str| {
        changed(json!({
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "metadata": {"name": format!("v1.{group}"), "uid": group},
            "spec": {"group": group, "version": "v1"},
            "status": {"conditions": [{"type": "Available", "status": "False", "reason": "ServiceNotFound"}]},
        }))
    };
    let held = vec![namespace.clone(), api("gauges.example.test")];
    assert_eq!(ends_at("", held.clone()), 11.0);
    assert_eq!(ends_at("", [held.clone(), vec![(0.5, pod("server", "Running", true))]].concat()), 101.0);
    assert_eq!(ends_at("", vec![namespace, api("example.test")]), 101.0);

    let class = |fail_early, end: Option<&str>| {
        let script = [held.clone(), Vec::from_iter(end.map(|output| (5.0, step_ended(5.0, 1, output))))].concat();
        let still_runs = |command: &Command| end.filter(|_| matches!(command, Command::RunStep { .. }));
        let spec = AttemptSpec { fail_early, ..spec(ONE_STEP, "") };
        play(&spec, script, |command| still_runs(command).map(|_| Observation::Tick)).result.class().to_string()
    };
    assert_eq!(class(true, None), "apiservice-unavailable");
    let of_helm = |object: &str| {
        format!(
            "Error: uninstallation completed with 1 error(s): resource {object} still exists. status: Terminating, \
            message: Resource scheduled for deletion\ncontext deadline exceeded"
        )
    };
    for (output, expected) in [
        (of_helm("Namespace//shop"), "apiservice-unavailable"),
        ("error: timed out waiting for the condition on namespaces/shop".into(), "apiservice-unavailable"),
        (of_helm("Secret/default/key"), "stuck-terminating"),
    ] {
        assert_eq!(class(false, Some(&output)), expected, "{output}");
    }
}
