//! What needs several nodes, with kube-proxy in nftables mode.

use std::sync::LazyLock;

use serde_json::json;

use crate::project::{Outcome, Project};

static RUN: LazyLock<Outcome> =
    LazyLock::new(|| Project::new().copy_suites("nodes").run_alone(&[".", "--no-recovery"]));

#[test]
fn a_local_load_balancer_carries_tcp_and_udp_follows_its_pod_and_survives_changes_of_type() {
    RUN.assert_verdict("load-balancer", "baseline", "passed");
}

#[test]
fn each_replacement_lands_beside_its_own_predecessor() {
    RUN.assert_verdict("placement", "baseline", "passed");
    let hits = &RUN.assert_verdict("placement", "same-node", "passed")["faults"][0]["by_workload"];
    assert_eq!(*hits, json!({"deployment/default/a": 1, "deployment/default/b": 1}));
}

#[test]
fn faults_combine_and_keep_to_their_nodes_and_their_time() {
    let faults = &RUN.assert_verdict("agents", "combined", "passed")["faults"];
    assert_eq!([&faults[0]["hits"], &faults[1]["hits"]], [1, 2]);
}
