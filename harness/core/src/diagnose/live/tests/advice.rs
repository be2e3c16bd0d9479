//! Advice gives nothing that the evidence rules out, or that another check would fail.

use serde_json::{Value, json};

use super::evidence::*;
use crate::diagnose::Class::*;

#[track_caller]
fn assert_advises(advice: &str, wanted: &str, unwanted: &str) {
    assert!(advice.contains(wanted) && !advice.contains(unwanted), "{advice}");
}

/// One replica behind a Service. `volume` is what its container mounts.
fn store(volume: Value) -> Attempt {
    let container = json!({"name": "main", "volumeMounts": [{"name": "data", "mountPath": "/data"}]});
    (Attempt::new().app("store", running(true)).service("store"))
        .spec("store", "replicas", json!(1))
        .spec("store-pod", "containers", json!([container]))
        .spec("store-pod", "volumes", json!([volume]))
}

fn on_a_claim() -> Value {
    json!({"name": "data", "persistentVolumeClaim": {"claimName": "orders"}})
}

fn on_an_empty_dir() -> Value {
    json!({"name": "data", "emptyDir": {}})
}

#[test]
fn the_one_writer_of_a_volume_is_never_told_to_run_beside_another() {
    let finding = "was down while Pod shop/store-pod was stopping";
    let down = |volume| store(volume).established("store-service", Downtime, finding).unhealthy().advice;
    assert_advises(&down(on_a_claim()), "ReadWriteOnce PVC orders", "maxUnavailable");
    assert_advises(&down(on_an_empty_dir()), "a second replica", "Recreate");

    let blocked = |volume| {
        let spec = json!({"minAvailable": 1, "selector": {"matchLabels": {"app": "store"}}});
        let attempt = store(volume).object("policy/v1", "PodDisruptionBudget", "budget", spec, json!({}));
        attempt.established("budget", EvictionBlocked, "allows no disruption").unhealthy().advice
    };
    assert_advises(&blocked(on_a_claim()), "maxUnavailable: 1", "replicas");
    assert_advises(&blocked(on_an_empty_dir()), "at least 2 replicas of Deployment shop/store", "maxUnavailable");
}

#[test]
fn only_a_container_that_exits_with_0_is_told_to_stay_in_the_foreground() {
    let advice = |code| Attempt::new().app("api", crashed(code, "Error")).unhealthy().advice;
    assert_advises(&advice(0), "foreground", "log");
    assert_advises(&advice(1), "container main exit with 1", "foreground");
    assert_advises(&advice(127), "command of container main", "foreground");
}

#[test]
fn a_crash_after_reusing_values_points_to_the_new_keys() {
    let attempt = Attempt::new().app("api", crashed(1, "Error"));
    let diagnosis = attempt.command_fails("helm upgrade shop . --reuse-values", super::HELM_TIMEOUT);
    assert_advises(&diagnosis.advice, "give each new key a default", "foreground");
}

#[test]
fn a_host_port_is_advised_only_when_another_pod_may_hold_the_port() {
    let on_the_nodes_network = |attempt: Attempt, app: &str, status| {
        attempt.app(app, status).spec(&format!("{app}-pod"), "hostNetwork", json!(true))
    };
    let alone = || {
        on_the_nodes_network(Attempt::new(), "api", crashed(1, "Error"))
            .log("api-pod", "listen tcp :9104: bind: address already in use")
    };
    assert_advises(&alone().unhealthy().advice, "make port 9104 configurable", "hostPort");
    let beside_another = on_the_nodes_network(alone(), "old", running(true));
    assert_advises(&beside_another.unhealthy().advice, "declare port 9104 as a hostPort", "configurable");
}

#[test]
fn a_crd_that_is_there_is_waited_for_or_upgraded_and_not_installed() {
    let advice = |served: &str| {
        let spec = json!({"group": "example.test", "names": {"kind": "Widget"}, "versions": [{"name": served}]});
        let established = json!({"conditions": [{"type": "Established", "status": "True"}]});
        let (version, kind) = ("apiextensions.k8s.io/v1", "CustomResourceDefinition");
        let attempt = Attempt::new().object(version, kind, "widgets.example.test", spec, established);
        attempt.step_fails("error: no matches for kind \"Widget\" in version \"example.test/v2\"").advice
    };
    assert_advises(&advice("v2"), "condition=Established crd/widgets.example.test", "install");
    assert_advises(&advice("v1"), "that serves v2", "Established");
}

#[test]
fn a_secret_that_a_step_asks_for_is_no_pods_configuration() {
    let diagnosis = Attempt::new().step_fails("Error from server (NotFound): secrets \"db\" not found");
    assert_advises(&diagnosis.summary, "Step \"install\" needs configuration", "pod");
    assert_advises(&diagnosis.advice, "create secrets/db", "pod");
}

#[test]
fn a_subscription_that_olm_cannot_resolve_is_named_by_its_condition() {
    let message = "constraints not satisfiable: no operators found in package anvil in the catalog";
    let condition = json!({"type": "ResolutionFailed", "status": "True", "reason": "ConstraintsNotSatisfiable", "message": message});
    let status = json!({"conditions": [condition]});
    let attempt = Attempt::new().object("operators.coreos.com/v1alpha1", "Subscription", "anvil", json!({}), status);
    let diagnosis = attempt.established("anvil", RolloutStalled, "has ResolutionFailed=True").unhealthy();
    assert_eq!(diagnosis.class, OlmUnresolved);
    assert_advises(&diagnosis.advice, "packagemanifest", "healthy.within");
}
