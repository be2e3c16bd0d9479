use serde_json::{Value, json};

use super::*;
use crate::evidence::{Object, ResourceType};
use crate::suite::Condition;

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

/// `fails`, `warns` or `sound`, among these other objects.
fn verdict(object: &Object, others: &[&Object]) -> &'static str {
    let index: Index = others.iter().copied().chain([object]).collect();
    assess(&index, object).map_or("sound", |finding| if finding.fails { "fails" } else { "warns" })
}

fn with_metadata(object: &Object, more: Value) -> Object {
    let mut value = Value::clone(object);
    value["metadata"].as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    value.into()
}

fn owned(object: &Object, owner: &Object) -> Object {
    with_metadata(object, json!({"ownerReferences": [{"kind": owner.kind(), "uid": owner.uid()}]}))
}

fn conditions(all: &[(&str, &str, &str)]) -> Value {
    let all = all.iter().map(|(name, status, reason)| json!({"type": name, "status": status, "reason": reason}));
    json!({"conditions": all.collect::<Value>()})
}

/// It shares its name with a built-in kind.
fn custom(status: Value) -> Object {
    object("example.test/v1", "Job", json!({}), status)
}

fn crd(version: Value) -> Object {
    let spec = json!({"group": "example.test", "names": {"kind": "Job"}, "versions": [version]});
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", spec, json!({}))
}

#[test]
fn a_custom_resource_fails_on_the_few_sure_conventions_and_warns_on_the_rest() {
    let cases = [
        ("fails", conditions(&[("Ready", "Unknown", "Progressing")])),
        ("fails", conditions(&[("Available", "False", "")])),
        ("fails", conditions(&[("Ready", "True", ""), ("Stalled", "True", "")])),
        ("fails", json!({"phase": "failed"})),
        ("fails", json!({"observedGeneration": 1})),
        ("fails", json!({"conditions": [{"type": "Ready", "status": true, "observedGeneration": 1}]})),
        ("warns", conditions(&[("Ready", "True", ""), ("Synced", "False", "ReconcileError")])),
        ("warns", conditions(&[("InvalidSpec", "True", "")])),
        ("warns", json!({"parents": [conditions(&[("Accepted", "False", "NoMatchingParent")])]})),
        ("warns", conditions(&[("Advertised", "False", "")])),
        ("warns", json!({"state": "Provisioning"})),
        ("warns", json!({"run": {"status": "error"}})),
        ("warns", json!({"errors": [{"message": "no such bucket"}]})),
        ("warns", json!({"message": "failed to reach the bucket"})),
        ("warns", json!({"ready": false})),
        (
            "sound",
            json!({"phase": "Running", "runs": [{"status": "error"}], "lastError": "timeout", "backupState": "Pending"}),
        ),
        ("sound", conditions(&[("Installed", "True", ""), ("Upgradeable", "False", ""), ("Progressing", "True", "")])),
        ("sound", conditions(&[("Ready", "False", "Stopped")])),
        ("warns", json!({"replicas": 3, "readyReplicas": 2})),
        ("warns", json!({"observedGeneration": -1})),
        ("sound", conditions(&[("Ready", "False", ""), ("Ready", "True", "")])),
        ("sound", conditions(&[("Degraded", "False", "NoError"), ("Progressing", "True", "NewReplicaSetAvailable")])),
        ("sound", conditions(&[("Ready", "True", ""), ("Active", "False", "ScalerNotActive")])),
        ("sound", conditions(&[("BackupReady", "False", "BackupDisabled")])),
        ("sound", json!({"observedGeneration": "c45557fd9", "phase": "Running"})),
    ];
    for (expected, status) in cases {
        assert_eq!(verdict(&custom(status.clone()), &[]), expected, "{status}");
    }
}

#[test]
fn a_crd_tells_whether_a_status_is_expected_untouched_or_behind() {
    let default = conditions(&[("Ready", "Unknown", "Pending")]);
    let schema = json!({"openAPIV3Schema": {"properties": {"status": {"default": default, "properties": {"a": {}}}}}});
    let with_status = crd(json!({"name": "v1", "subresources": {"status": {}}, "schema": schema}));
    let without = crd(json!({"name": "v1"}));
    for (status, expected) in [
        (Value::Null, ["warns", "sound"]),
        (default, ["warns", "fails"]),
        (json!({"observedGeneration": 1}), ["fails", "sound"]),
    ] {
        assert_eq!([&with_status, &without].map(|crd| verdict(&custom(status.clone()), &[crd])), expected, "{status}");
    }
}

#[test]
fn the_conventions_are_not_applied_to_kubernetes_own_kinds() {
    let no_metrics = conditions(&[("ScalingActive", "False", "FailedGetResourceMetric")]);
    assert_eq!(verdict(&object("autoscaling/v2", "HorizontalPodAutoscaler", json!({}), no_metrics), &[]), "sound");
}

#[test]
fn a_service_fails_only_when_no_port_can_work_and_someone_needs_one() {
    let spec = json!({"containers": [{"ports": [{"name": "http"}]}]});
    let pod =
        with_metadata(&object("v1", "Pod", spec, ready_pod(0)["status"].clone()), json!({"labels": {"app": "a"}}));
    let judge = |ports, address| {
        let spec = json!({"selector": {"app": "a"}, "ports": ports, "clusterIP": address});
        verdict(&object("v1", "Service", spec, json!({})), &[&pod])
    };
    assert_eq!(judge(json!([{"targetPort": "http"}]), "10.0.0.1"), "sound");
    assert_eq!(judge(json!([{"targetPort": "htpp"}]), "10.0.0.1"), "fails");
    assert_eq!(judge(json!([{"targetPort": "htpp"}]), "None"), "warns");
    assert_eq!(judge(json!([{"targetPort": "htpp"}, {"targetPort": 80}]), "10.0.0.1"), "warns");
    assert_eq!(judge(json!([{"name": "http-metrics", "targetPort": "stats"}]), "10.0.0.1"), "warns");
}

#[test]
fn a_scheduled_run_is_not_waited_for_unless_it_is_stuck_or_a_step_started_it() {
    let cron = object("batch/v1", "CronJob", json!({}), json!({}));
    let job = owned(&object("batch/v1", "Job", json!({}), json!({})), &cron);
    let pod = |reason| {
        let status = json!({"phase": "Pending", "containerStatuses": [{"state": {"waiting": {"reason": reason}}}]});
        owned(&object("v1", "Pod", json!({}), status), &job)
    };
    assert_eq!(verdict(&job, &[]), "sound");
    assert_eq!(verdict(&pod("ContainerCreating"), &[&job]), "sound");
    assert_eq!(verdict(&pod("ContainerCreating"), &[]), "sound");
    assert_eq!(verdict(&pod("ImagePullBackOff"), &[&job]), "fails");
    let manual = with_metadata(&job, json!({"annotations": {"cronjob.kubernetes.io/instantiate": "manual"}}));
    assert_eq!(verdict(&manual, &[]), "fails");
}

#[test]
fn a_failed_job_is_made_good_only_by_a_later_one_of_its_owner() {
    let job = |name, minute, end| {
        let metadata = json!({"name": name, "uid": name, "creationTimestamp": format!("2026-01-01T00:0{minute}:00Z")});
        with_metadata(&object("batch/v1", "Job", json!({}), conditions(&[(end, "True", "")])), metadata)
    };
    let owner = custom(json!({}));
    let failed = owned(&job("a", 1, "Failed"), &owner);
    assert_eq!(verdict(&failed, &[&owned(&job("b", 2, "Complete"), &owner)]), "sound");
    assert_eq!(verdict(&failed, &[&owned(&job("b", 0, "Complete"), &owner)]), "fails");
    assert_eq!(verdict(&failed, &[&job("b", 2, "Complete")]), "fails");
}

#[test]
fn a_webhook_that_is_never_called_or_may_fail_needs_no_service() {
    let judge = |policy, rules| {
        let webhook = json!({"failurePolicy": policy, "rules": rules, "clientConfig": {"service": {"name": "absent"}}});
        let (version, kind) = ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration");
        verdict(&json!({"apiVersion": version, "kind": kind, "webhooks": [webhook]}).into(), &[])
    };
    assert_eq!(
        [judge("Fail", json!([{}])), judge("Fail", json!([])), judge("Ignore", json!([{}]))],
        ["fails", "sound", "sound"]
    );
}

#[test]
fn ignore_takes_a_type_by_any_of_its_names_and_a_glob_only_by_its_kind() {
    let [group, version, kind, plural] = ["apps", "v1", "Deployment", "deployments"].map(String::from);
    let resource = ResourceType { group, version, kind, plural, short_names: vec!["deploy".into()] };
    let deployment = object("apps/v1", "Deployment", json!({}), json!({}));
    let names = |pattern: &str| ignore::names(&pattern.parse().unwrap(), &deployment, Some(&resource));
    for pattern in ["deployment/ns/x", "deploy/x", "deployments/n*/*", "deployment.apps/x", "*/ns/x", "*/x"] {
        assert!(names(pattern), "{pattern}");
    }
    for pattern in ["deploy/ns", "deploy/other/x", "pod/x", "*app*"] {
        assert!(!names(pattern), "{pattern}");
    }
}

#[test]
fn a_crash_is_remembered_though_the_kubelet_forgets_its_last_state() {
    let pod = |restarts, state| {
        let container = json!({"name": "c", "restartCount": restarts, "state": state});
        let status = json!({"startTime": "2026-01-01T00:00:00Z", "containerStatuses": [container]});
        object("v1", "Pod", json!({"containers": [{"name": "c"}]}), status)
    };
    let running = |restarts| pod(restarts, json!({"running": {"startedAt": "2026-01-01T00:00:20Z"}}));
    let ended =
        pod(0, json!({"terminated": {"startedAt": "2026-01-01T00:00:02Z", "finishedAt": "2026-01-01T00:00:10Z"}}));
    let crashed_after = |versions: &[Object]| {
        let mut runs = runs::Runs::default();
        versions.iter().for_each(|pod| runs.see(0.0, pod, &Index::default()));
        runs.of(runs::RunningContainer::running_in(versions.last()?).next()?)?.crashed_after
    };
    assert_eq!(crashed_after(&[running(0)]), None);
    assert_eq!(crashed_after(&[running(0), ended, running(1)]), Some(8.0));
    assert_eq!(crashed_after(&[running(0), running(1)]), Some(20.0));
}

#[test]
fn a_restart_is_a_break_but_an_earlier_one_is_not() {
    let (mut tally, index) = (Tally::new(&[]), Index::default());
    assert_eq!(tally.see(&index, &ready_pod(1), true, |_| false), None);
    assert_eq!(tally.see(&index, &ready_pod(2), true, |_| false).unwrap().message, "restarted");
    assert!(tally.is_healthy(&index));
}

#[test]
fn a_condition_needs_an_object_and_its_present_generation_even_if_the_steps_did_not_touch_it() {
    let wanted = [Condition { resource: "jobs".into(), r#type: "Synced".into() }];
    let (mut tally, index) = (Tally::new(&wanted), Index::default());
    assert_eq!(summary(&tally.problems(&index)), "there is no jobs to have the condition Synced");
    let mut after = |status| {
        tally.see(&index, &custom(status), false, |_| true);
        summary(&tally.problems(&index))
    };
    let synced = |at| json!({"conditions": [{"type": "Synced", "status": "True", "observedGeneration": at}]});
    assert_eq!(after(json!({})), "Job ns/x has no Synced condition");
    assert_eq!(after(synced(1)), "Job ns/x is at generation 2, and its Synced=True is of generation 1");
    assert_eq!(after(synced(2)), "");
}

#[test]
fn objects_with_no_state_leave_nothing_to_judge() {
    let (mut tally, index) = (Tally::new(&[]), Index::default());
    tally.see(&index, &object("v1", "ConfigMap", json!({}), Value::Null), true, |_| false);
    assert!(tally.is_vacuous());
    tally.see(&index, &ready_pod(0), true, |_| false);
    assert!(!tally.is_vacuous());
}
