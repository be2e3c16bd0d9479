//! The way from the nodes to the proxies: past NetworkPolicy and the user's registry settings, and never missed in silence.

use std::sync::LazyLock;

use serde_json::json;

use crate::project::{Outcome, Project, repository};

/// With how the mounted folder differs afterwards.
static RUN: LazyLock<(Outcome, String)> = LazyLock::new(|| {
    let project = Project::new();
    let suites = ["egress-policy.yaml", "mounted-certs.yaml", "then-bypassed.yaml", "--no-recovery"];
    // The lab's nodes are not root outside, and must be able to write for it to count that they do not.
    project.copy_suites("redirect").shell("chmod a+x .. && chmod -R a+rwX certs.d");
    let outcome = project.run_alone(&suites);
    let original = repository("tests/suites/redirect/certs.d");
    (outcome, project.shell(&format!("diff -r '{original}' certs.d 2>&1 || true")))
});

#[track_caller]
fn assert_error(suite: &str, scenario: &str, words: &str) {
    let message = &RUN.0.assert_verdict(suite, scenario, "error harness")["message"];
    assert!(message.as_str().unwrap().contains(words), "{message}");
}

#[test]
fn an_egress_policy_blocks_or_allows_the_api_server_as_on_plain_kind() {
    RUN.0.assert_verdict("egress-policy", "baseline", "passed");
}

#[test]
fn errors_and_resets_reach_pods_whose_policy_allows_only_the_api_server() {
    for scenario in ["error", "reset"] {
        let hit = &RUN.0.assert_verdict("egress-policy", scenario, "passed")["faults"][0]["by_workload"];
        assert!(hit["pod/default/near"].is_u64() && hit["pod/default/far"].is_u64(), "{hit}");
    }
}

#[test]
fn mounted_registry_settings_hold_and_are_never_written_to() {
    RUN.0.assert_verdict("mounted-certs", "baseline", "passed");
    assert_eq!(RUN.1, "");
}

#[test]
fn beside_mounted_settings_a_listed_image_is_slowed_and_another_is_an_error() {
    let hit = &RUN.0.assert_verdict("mounted-certs", "listed", "passed")["faults"][0]["by_workload"];
    assert_eq!(*hit, json!({"pod/default/listed": 1}));
    assert_error("mounted-certs", "unlisted", "pulls of own.test/app:1 do not pass through");
}

#[test]
fn a_bypassed_proxy_is_an_error_whatever_if_not_hit_says() {
    assert_error("then-bypassed", "pulls", "containerd on node control-plane does not use it");
    assert_error("then-bypassed", "api", "goes straight to the API server");
}
