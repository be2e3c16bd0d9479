//! The kind configs for a chart or manifests, unless the user names one. They spare the waits that test nothing.

use serde_json::json;

use super::target::Nodes;
use crate::suite::KindConfig;

/// The kubelet probes an unready container whenever it syncs its pod. Left to itself it mostly misses the first probe,
/// and waits a whole period. Any more often, and failed probes would soon use up the 25 events that a pod may have.
const KUBELET: &str = "kind: KubeletConfiguration\nsyncFrequency: 2s\n";
/// Each controller asks for a token as it starts, which takes 5 s at the usual burst. There is only one of each
/// program to elect. Later versions of this format write the flags in another way, and kind then leaves this out.
const CONTROL_PLANE: &str = "apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
controllerManager: {extraArgs: {kube-api-burst: '300', leader-elect: 'false'}}
scheduler: {extraArgs: {leader-elect: 'false'}}
";

pub fn with_two_workers(mut config: KindConfig) -> KindConfig {
    config.nodes.extend(["worker", "worker2"].map(String::from));
    config.document["nodes"] = json!([{"role": "control-plane"}, {"role": "worker"}, {"role": "worker"}]);
    config
}

pub fn config(nodes: Nodes) -> KindConfig {
    let mut config = KindConfig::default();
    config.document["kubeadmConfigPatches"] = json!([KUBELET, CONTROL_PLANE]);
    if nodes == Nodes::TwoWorkers { with_two_workers(config) } else { config }
}

/// The same as a file, for the saved suites.
pub fn config_text(nodes: Nodes) -> String {
    let workers = if nodes == Nodes::TwoWorkers { ", {role: worker}, {role: worker}" } else { "" };
    let item = |patch: &str| format!("  - |\n    {}\n", patch.trim_end().replace('\n', "\n    "));
    format!(
        "# The cluster that `unkind explore` used. It starts sooner than kind's own, and sees sooner that a pod is ready.\n\
        kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnodes: [{{role: control-plane}}{workers}]\n\
        kubeadmConfigPatches:\n{}{}",
        item(KUBELET),
        item(CONTROL_PLANE)
    )
}
