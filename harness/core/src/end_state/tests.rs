use serde_json::{Value, json};

use super::*;
use crate::evidence::Secrets;
use crate::health::{self, Index};

const SETTLED: Past = Past { written_once: true, has_settled: true };

fn object(api_version: &str, kind: &str, name: &str, mut rest: Value) -> Object {
    (rest["apiVersion"], rest["kind"]) = (api_version.into(), kind.into());
    for (field, value) in [("name", name), ("uid", name), ("namespace", "shop")] {
        rest["metadata"][field] = value.into();
    }
    rest.into()
}

fn config_map(name: &str, data: Value) -> Object {
    object("v1", "ConfigMap", name, json!({"data": data}))
}

fn widget(status: Value) -> Object {
    object("example.test/v1", "Widget", "first", json!({"spec": {"size": 2}, "status": status}))
}

fn state(deed: Deed, objects: &[Object]) -> EndState {
    objects.iter().map(|object| ObjectOutcome::of(object, deed, SETTLED)).collect()
}

fn shortfall(state: &EndState, objects: &[Object]) -> String {
    let stored: EndState = serde_json::from_value(json!(state)).unwrap();
    health::summary(&stored.problems(&Index::from_iter(objects)))
}

#[test]
fn what_is_missing_or_different_is_named_and_what_is_extra_is_not() {
    let baseline = state(Deed::Made, &[config_map("settings", json!({"mode": "full", "size": "3"}))]);
    for (objects, expected) in [
        (vec![], "ConfigMap shop/settings is missing, though the software made it in the baseline"),
        (
            vec![config_map("settings", json!({"mode": "bare", "size": "3"}))],
            "ConfigMap shop/settings has data.mode `bare`, where the baseline had `full`",
        ),
        (
            vec![config_map("settings", json!({"mode": "full"}))],
            "ConfigMap shop/settings lacks `3` in data.size, which the baseline had",
        ),
        (
            vec![
                config_map("settings", json!({"mode": "full", "size": "3", "more": "x"})),
                config_map("log", json!({})),
            ],
            "",
        ),
    ] {
        assert_eq!(shortfall(&baseline, &objects), expected);
    }
}

#[test]
fn random_data_times_addresses_and_counters_are_no_difference() {
    for (field, before, after) in [
        ("token", "f3a9c1d27be0", "0b77e1c9d4aa"),
        ("password", "qWeRtYzXcVbN", "PlOkIjUhYgTf"),
        ("id", "abcdefab-cdef-4bcd-abcd-abcdefabcdef", "1b4e28ba-2fa1-11d2-883f-0016d3cca427"),
        ("at", "2026-01-02T03:04:05Z", "2026-01-02T03:09:41Z"),
        ("at", "1767323045", "1767323381"),
        ("leader", "operator-6d4cf56db6-xkqzw", "operator-6d4cf56db6-bcdfg"),
        ("peer", "10.244.0.5", "10.244.0.9"),
        ("reconciles", "4", "9"),
        ("n", "1", "2"),
        ("report", "mode=full\nsynced 3 times", "synced 5 times\nmode=full"),
    ] {
        let [before, after] = [before, after].map(|value| [config_map("state", json!({field: value}))]);
        assert_eq!(shortfall(&state(Deed::Made, &before), &after), "", "{field}");
    }
}

#[test]
fn a_number_in_data_that_was_rewritten_may_be_a_counter() {
    let rewritten = Past { written_once: false, ..SETTLED };
    let baseline =
        EndState::from_iter([ObjectOutcome::of(&config_map("state", json!({"n": "7"})), Deed::Made, rewritten)]);
    assert_eq!(shortfall(&baseline, &[config_map("state", json!({"n": "12"}))]), "");
}

#[test]
fn the_order_of_a_list_is_no_difference_and_an_old_image_is_one() {
    let deployment = |containers: Value| {
        [object("apps/v1", "Deployment", "web", json!({"spec": {"template": {"spec": {"containers": containers}}}}))]
    };
    let (app, proxy) = (json!({"name": "app", "image": "app:1.2"}), json!({"name": "proxy", "args": ["-a", "-b"]}));
    let baseline = state(Deed::Made, &deployment(json!([app, proxy])));
    assert_eq!(shortfall(&baseline, &deployment(json!([{"name": "proxy", "args": ["-b", "-a"]}, app]))), "");
    assert_eq!(
        shortfall(&baseline, &deployment(json!([{"name": "app", "image": "app:1.1"}, proxy]))),
        "Deployment shop/web has spec.template.spec.containers[app].image `app:1.1`, where the baseline had `app:1.2`"
    );
}

#[test]
fn objects_with_generated_names_are_counted() {
    let members =
        |ends: &[&str]| ends.iter().map(|end| config_map(&format!("member-{end}"), json!({}))).collect::<Vec<_>>();
    let baseline = state(Deed::Made, &members(&["x7k2p", "bcdfg"]));
    assert_eq!(shortfall(&baseline, &members(&["9qq4z", "2026-01-02"])), "");
    assert_eq!(
        shortfall(&baseline, &members(&["9qq4z"])),
        "ConfigMap shop/member-* is there 1 of the 2 times that it was in the baseline"
    );
}

#[test]
fn a_second_healthy_run_shows_the_names_and_values_that_only_look_fixed() {
    let run = |name, colour| state(Deed::Made, &[config_map(name, json!({"colour": colour, "mode": "full"}))]);
    let shared = run("pet-otter", "red").shared_with(&run("pet-heron", "blue"));
    assert_eq!(shortfall(&shared, &[config_map("pet-mole", json!({"colour": "green", "mode": "full"}))]), "");
    assert!(shortfall(&shared, &[]).starts_with("ConfigMap shop/pet-* is missing"));
    assert!(run("otter", "red").shared_with(&EndState::default()).is_empty());
}

#[test]
fn a_custom_resource_must_be_acted_on_and_settle_as_it_did() {
    let ready = |phase, action, observed| {
        let conditions = json!([{"type": "Synced", "status": "True", "reason": action}]);
        widget(json!({"phase": phase, "lastAction": action, "observedGeneration": observed, "conditions": conditions}))
    };
    let baseline = state(Deed::ActedOn, &[ready("Running", "Created", 1)]);
    assert_eq!(shortfall(&baseline, &[ready("Running", "Updated", 3)]), "");
    assert_eq!(
        shortfall(&baseline, &[ready("Pending", "Created", 1)]),
        "Widget shop/first has status.phase `Pending`, where the baseline had `Running`"
    );
    assert_eq!(
        shortfall(&baseline, &[widget(Value::Null)]),
        "Widget shop/first has no status, though a controller wrote one in the baseline"
    );
    assert_eq!(shortfall(&baseline, &[]), "", "a step left it out");
}

#[test]
fn a_resource_that_never_settled_in_the_baseline_only_has_to_be_acted_on() {
    let unsettled = Past { has_settled: false, ..SETTLED };
    let baseline =
        EndState::from_iter([ObjectOutcome::of(&widget(json!({"phase": "Pending"})), Deed::ActedOn, unsettled)]);
    assert_eq!(shortfall(&baseline, &[widget(json!({"phase": "Running"}))]), "");
    assert_ne!(shortfall(&baseline, &[widget(Value::Null)]), "");
}

#[test]
fn what_the_software_removed_must_go_unless_it_made_it_again() {
    let lock = config_map("lock", json!({}));
    let outcomes = [Deed::Removed, Deed::Made].map(|deed| ObjectOutcome::of(&lock, deed, SETTLED));
    let there = std::slice::from_ref(&lock);
    assert!(shortfall(&state(Deed::Removed, there), there).contains("is still there"));
    assert_eq!(shortfall(&EndState::from_iter(outcomes), there), "");
}

#[test]
fn a_secret_of_the_baseline_is_not_handed_to_other_attempts() {
    let mut secrets = Secrets::default();
    secrets.learn_variables([("API_TOKEN", "correct-horse-battery")], &[]);
    let made = [config_map("settings", json!({"login": "use correct-horse-battery", "mode": "full"}))];
    let stored = json!(state(Deed::Made, &made).without_secrets(&secrets.mask())).to_string();
    assert!(stored.contains("data.login") && stored.contains("full") && !stored.contains("horse"), "{stored}");
}
