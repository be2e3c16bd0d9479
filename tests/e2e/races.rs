//! The install races: each broken twin fails under its fault alone, and each fixed twin passes.

use serde_json::{Value, json};

use crate::project::{Outcome, Project, repository};

/// Each folder of `suites/races`, with its scenario, and the class and some words of the fix for its broken twin.
const TWINS: [(&str, &str, &str, &str); 10] = [
    ("cancelled-install", "interrupt-step", "release-conflict", "helm uninstall shop"),
    ("crd-then-resource", "late-crd", "crd-missing", "Established"),
    ("default-account", "slow-controllers", "config-missing", "serviceaccount/default"),
    ("early-lookup", "dns-outage", "dns-failure", "retry"),
    ("read-modify-write", "conflict", "write-conflict", "retry"),
    ("ready-webhook", "late-endpoints", "webhook-unavailable", "retry"),
    ("reinstall", "slow-termination", "stuck-terminating", "wait"),
    ("stale-cache", "stale", "write-conflict", "AlreadyExists"),
    ("stale-lock", "kill-pod", "crash-loop", "Lease"),
    ("version-call", "paths", "api-server-unavailable", "retry"),
];

fn run(path: &str, flags: &[&str]) -> Outcome {
    Project::new().run(&[&[&repository(path), "--no-recovery"], flags].concat())
}

fn twins(repeat: usize) -> Outcome {
    let outcome = run("suites/races", &["--repeat", &repeat.to_string()]);
    for (twin, scenario, class, fix) in TWINS {
        for attempt in outcome.scenario(&format!("{twin}-broken"), scenario)["attempts"].as_array().unwrap() {
            let advice = attempt["diagnosis"]["advice"].as_str().unwrap_or_default();
            assert!(attempt["class"] == class && advice.contains(fix), "{twin}: {:#}", attempt["diagnosis"]);
        }
        for (side, scenario, verdict) in [
            ("broken", "baseline", "passed"),
            ("broken", scenario, "failed"),
            ("fixed", "baseline", "passed"),
            ("fixed", scenario, "passed"),
        ] {
            let result = outcome.scenario(&format!("{twin}-{side}"), scenario);
            let verdicts: Vec<_> =
                result["attempts"].as_array().unwrap().iter().map(|attempt| &attempt["verdict"]).collect();
            assert_eq!(verdicts, vec![verdict; repeat], "{result:#}");
        }
    }
    assert!(!outcome.stderr.contains("recreating the cluster"), "{}", outcome.stderr);
    outcome
}

#[test]
#[ignore = "make test-races"]
fn each_broken_twin_fails_under_its_fault_and_each_fixed_twin_passes() {
    let outcome = twins(1);
    let attempt = outcome.assert_verdict("version-call-fixed", "paths", "passed");
    assert_eq!(attempt["faults"][0]["hits"], 1);
    let calls = attempt["api_calls"]["deployment/default/operator"].as_array().unwrap();
    assert_eq!(calls.iter().filter(|call| **call == json!({"verb": "get", "path": "/version"})).count(), 1);
}

#[test]
fn a_suite_that_the_races_cannot_touch_is_inconclusive_with_each_reason() {
    let outcome = run("tests/suites/races/untouched.yaml", &[]);
    let attempt = outcome.assert_verdict("untouched", "all", "inconclusive fault-not-hit");
    let message = attempt["message"].as_str().unwrap();
    assert_eq!(message.matches(" never hit: ").count(), attempt["faults"].as_array().unwrap().len(), "{message}");
}

#[test]
#[ignore = "make test-races"]
fn the_twins_behave_ten_times_of_ten() {
    twins(10);
}

#[test]
#[ignore = "make test-races"]
fn the_races_combine() {
    let outcome = run("tests/suites/races/together.yaml", &[]);
    let faults = outcome.assert_verdict("together", "all", "passed")["faults"].as_array().unwrap();
    let hits = |name: &str| &faults.iter().find(|fault| fault["type"] == name).unwrap()["by_workload"];
    assert_eq!(hits("kill-pod"), &json!({"deployment/default/certs": 2}));
    assert_eq!(hits("dns-outage").as_object().unwrap().keys().collect::<Vec<_>>(), ["job/default/certs-register"]);
    for held in ["namespace/old", "configmap/default/settings", "customresourcedefinition/gadgets.example.test"] {
        assert_eq!(hits("slow-termination")[held], Value::from(1), "{held}");
    }
}

#[test]
#[ignore = "make test-races"]
fn a_pause_of_a_minute_costs_neither_the_lease_nor_a_node() {
    run("tests/suites/races/long-pause.yaml", &[]).assert_verdict("long-pause", "a-minute", "passed");
}
