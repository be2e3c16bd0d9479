use serde_json::{Value, json};

use super::*;

fn object(version: &str, kind: &str, spec: Value, status: Value) -> Object {
    let metadata = json!({"name": "x", "namespace": "ns", "uid": kind, "generation": 2});
    json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec, "status": status}).into()
}

fn ready_pod(restarts: u64) -> Object {
    let status = json!({
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": "True"}],
        "containerStatuses": [{"name": "c", "restartCount": restarts, "state": {"running": {}}}],
    });
    object("v1", "Pod", json!({}), status)
}

#[test]
fn a_deployment_is_healthy_only_when_its_current_generation_has_replaced_every_pod() {
    let judge = |observed, replicas, updated, available| {
        let status = json!({"observedGeneration": observed, "replicas": replicas,
            "updatedReplicas": updated, "availableReplicas": available});
        problem(&object("apps/v1", "Deployment", json!({"replicas": 2}), status))
    };
    assert_eq!(judge(2, 2, 2, 2), None);
    assert_eq!(judge(1, 2, 2, 2).unwrap(), "has not begun generation 2");
    assert_eq!(judge(2, 3, 1, 2).unwrap(), "has 1 of 2 pods updated");
    assert_eq!(judge(2, 3, 2, 2).unwrap(), "still has 1 old pod");
    assert_eq!(judge(2, 2, 2, 1).unwrap(), "has 1 of 2 pods available");
}

#[test]
fn a_stateful_set_may_keep_old_pods_only_where_its_strategy_says_so() {
    let judge = |strategy| {
        let status = json!({"observedGeneration": 2, "replicas": 3, "updatedReplicas": 1, "availableReplicas": 3});
        problem(&object("apps/v1", "StatefulSet", json!({"replicas": 3, "updateStrategy": strategy}), status))
    };
    assert_eq!(judge(json!({"type": "RollingUpdate"})).unwrap(), "has 1 of 3 pods updated");
    assert_eq!(judge(json!({"type": "RollingUpdate", "rollingUpdate": {"partition": 2}})), None);
    assert_eq!(judge(json!({"type": "OnDelete"})), None);
}

#[test]
fn succeeded_and_terminating_pods_are_exempt_and_failed_ones_are_not() {
    let ended =
        |phase| json!({"phase": phase, "reason": "Evicted", "conditions": [{"type": "Ready", "status": "False"}]});
    assert_eq!(problem(&object("v1", "Pod", json!({}), ended("Succeeded"))), None);
    let failed = object("v1", "Pod", json!({}), ended("Failed"));
    assert_eq!(problem(&failed).unwrap(), "failed: Evicted");
    let mut terminating = (*failed).clone();
    terminating["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
    assert_eq!(problem(&terminating.into()), None);
}

#[test]
fn a_custom_resource_is_judged_by_its_conditions_even_when_it_shares_a_built_in_name() {
    let judge = |r#type, status| {
        let conditions = json!({"conditions": [{"type": r#type, "status": status, "reason": "Why"}]});
        problem(&object("example.test/v1", "Job", json!({}), conditions))
    };
    assert_eq!(judge("Ready", "True"), None);
    assert_eq!(judge("Degraded", "False"), None);
    assert_eq!(judge("Available", "False").unwrap(), "has Available=False (Why)");
    assert_eq!(judge("Degraded", "True").unwrap(), "has Degraded=True (Why)");
}

#[test]
fn a_restart_is_a_break_but_an_earlier_one_is_not() {
    let mut tally = Tally::new(&[]);
    assert_eq!(tally.see(&ready_pod(1), true, |_| false), None);
    assert_eq!(tally.see(&ready_pod(2), true, |_| false).unwrap().message, "restarted");
    assert!(tally.is_healthy());
}

#[test]
fn a_condition_needs_an_object_and_covers_those_that_the_steps_did_not_touch() {
    let conditions = [Condition { resource: "ledgers".into(), r#type: "Synced".into() }];
    let mut tally = Tally::new(&conditions);
    assert_eq!(summary(&tally.problems()), "there is no ledgers to have the condition Synced");
    tally.see(&object("example.test/v1", "Ledger", json!({}), json!({})), false, |_| true);
    assert_eq!(summary(&tally.problems()), "Ledger ns/x has no Synced condition");
    let synced = json!({"conditions": [{"type": "Synced", "status": "True"}]});
    tally.see(&object("example.test/v1", "Ledger", json!({}), synced), false, |_| true);
    assert!(tally.is_healthy());
}

#[test]
fn objects_with_no_state_leave_nothing_to_judge() {
    let mut tally = Tally::new(&[]);
    tally.see(&object("v1", "ConfigMap", json!({}), Value::Null), true, |_| false);
    assert!(tally.is_vacuous());
    tally.see(&ready_pod(0), true, |_| false);
    assert!(!tally.is_vacuous());
}
