//! What an attempt's objects tell, beyond its verdict.

use std::collections::HashSet;

use serde_json::Value;

use super::expect;
use super::objects::Objects;
use crate::evidence::{Object, Observed, Problem};

/// The most that one note names.
const NAMED: usize = 20;

/// Each container of the attempt's pods, deleted ones too, that restarted: its pod, its name and how often.
fn restarted<'a>(objects: impl Iterator<Item = &'a Object>) -> impl Iterator<Item = (&'a Object, &'a str, u64)> {
    objects.filter(|object| object.is("", "Pod")).flat_map(|pod| {
        pod.container_statuses().filter_map(move |status| {
            Some((pod, status["name"].as_str()?, status["restartCount"].as_u64().filter(|count| *count > 0)?))
        })
    })
}

fn times(count: u64) -> String {
    if count == 1 { "once".into() } else { format!("{count} times") }
}

pub fn restarts(objects: &[Observed]) -> Option<String> {
    let all = restarted(objects.iter().filter(|seen| seen.touched).map(|seen| &seen.object));
    let named = all.map(|(pod, container, count)| format!("{container} in {} {}", pod.reference(), times(count)));
    list(named.collect()).map(|list| format!("containers restarted: {list}"))
}

/// The problems under `healthy.max_restarts`.
pub fn over_restarted<'a>(pods: impl Iterator<Item = &'a Object>, most: u32, objects: &Objects) -> Vec<Problem> {
    let over = restarted(pods).filter(|(pod, _, count)| *count > u64::from(most) + objects.reboots_of(pod));
    over.map(|(pod, container, count)| Problem {
        class: None,
        object: Some(pod.reference()),
        message: format!("restarted its container {container} {}, and max_restarts is {most}", times(count)),
    })
    .collect()
}

/// What the steps created and `teardown` did not remove.
pub fn leftovers(objects: &Objects, was_checked: bool) -> String {
    match list(expect::left_behind(objects).iter().map(|object| object.reference().to_string()).collect()) {
        Some(list) if was_checked => format!(
            "teardown left behind: {list}; no_leftovers allows what is kept on purpose, ignored, or made by healthy.run"
        ),
        Some(list) => format!("teardown left behind: {list}"),
        None => "teardown left nothing behind".into(),
    }
}

/// How this object may have changed a node, which no reset can check.
pub fn reach_into_node(object: &Object) -> Option<String> {
    let how = match (object.group(), object.kind()) {
        ("", "Pod") if !object.text("/spec/nodeName").is_empty() => match power_over_node(object) {
            Some(power) => power.into(),
            None => format!("could write to the node's {}", writable_host_path(object)?),
        },
        // A provisioned volume has a folder of its own, which no later claim gets.
        ("", "PersistentVolume") if object["metadata"]["annotations"]["pv.kubernetes.io/provisioned-by"].is_null() => {
            let path = object["spec"]["hostPath"]["path"].as_str().or(object["spec"]["local"]["path"].as_str())?;
            format!("kept its data in the node's {path}")
        }
        _ => return None,
    };
    Some(format!("{} {how}", object.reference()))
}

fn power_over_node(pod: &Object) -> Option<&'static str> {
    let containers = pod.containers().chain(pod.list("/spec/ephemeralContainers"));
    let contexts: Vec<_> = containers.map(|container| &container["securityContext"]).collect();
    let added = contexts.iter().filter_map(|context| context["capabilities"]["add"].as_array()).flatten();
    let added: HashSet<_> =
        added.filter_map(Value::as_str).map(|name| name.to_uppercase().replace("CAP_", "")).collect();
    let has = |capability| added.contains(capability) || added.contains("ALL");
    let shares = |namespace| pod["spec"][namespace] == true;
    if contexts.iter().any(|context| context["privileged"] == true) {
        Some("was privileged")
    } else if shares("hostNetwork") && has("NET_ADMIN") {
        Some("could change the node's network, with hostNetwork and NET_ADMIN")
    } else if shares("hostPID") && (has("SYS_ADMIN") || has("SYS_PTRACE")) {
        Some("could enter the node's processes, with hostPID and SYS_ADMIN or SYS_PTRACE")
    } else {
        shares("hostIPC").then_some("could write to the node's shared memory, with hostIPC")
    }
}

fn writable_host_path(pod: &Object) -> Option<&str> {
    let mounts: Vec<&Value> =
        pod.containers().filter_map(|container| container["volumeMounts"].as_array()).flatten().collect();
    pod.list("/spec/volumes").iter().find_map(|volume| {
        let written = mounts.iter().any(|mount| mount["name"] == volume["name"] && mount["readOnly"] != true);
        volume["hostPath"]["path"].as_str().filter(|_| written)
    })
}

fn list(mut names: Vec<String>) -> Option<String> {
    if names.len() > NAMED {
        let more = names.split_off(NAMED).len();
        names.push(format!("and {more} more"));
    }
    (!names.is_empty()).then(|| names.join(", "))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_writable_host_path_or_a_privileged_container_reaches_into_a_node() {
        let reach = |container| {
            let volumes = json!([{"name": "v", "hostPath": {"path": "/etc/cni"}}]);
            let spec = json!({"nodeName": "n", "volumes": volumes, "initContainers": [container]});
            reach_into_node(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec}).into())
        };
        assert_eq!(reach(json!({"volumeMounts": [{"name": "v", "readOnly": true}]})), None);
        assert_eq!(
            reach(json!({"volumeMounts": [{"name": "v"}]})).unwrap(),
            "Pod p could write to the node's /etc/cni"
        );
        assert_eq!(reach(json!({"securityContext": {"privileged": true}})).unwrap(), "Pod p was privileged");
    }

    #[test]
    fn a_capability_reaches_into_a_node_only_with_the_nodes_own_namespace() {
        for (namespace, capability, reaches) in [
            ("hostNetwork", "NET_ADMIN", true),
            ("hostNetwork", "all", true),
            ("hostNetwork", "NET_BIND_SERVICE", false),
            ("hostPID", "NET_ADMIN", false),
            ("hostPID", "SYS_PTRACE", true),
            ("hostIPC", "CHOWN", true),
        ] {
            let containers = json!([{"securityContext": {"capabilities": {"add": [capability]}}}]);
            let spec = json!({"nodeName": "n", namespace: true, "ephemeralContainers": containers});
            let pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": spec}).into();
            assert_eq!(reach_into_node(&pod).is_some(), reaches, "{namespace} {capability}");
        }
    }
}
