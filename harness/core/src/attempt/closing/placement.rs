//! A DaemonSet that runs on no node. One for Windows or for GPUs is meant to, so it takes a second sign to warn.

use super::{Look, View};
use crate::class::Class;
use crate::evidence::Object;
use crate::evidence::index::{items, text};
use crate::health::{self, Warning};

const REQUIRED: &str = "/spec/template/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution";

impl View<'_> {
    pub(super) fn daemon_set(&self, set: &Object, look: &mut Look) {
        if set["status"]["desiredNumberScheduled"] != 0 || !self.objects.is_touched(set) {
            return;
        }
        let index = &self.objects.index;
        let on_nodes: Vec<String> =
            index.of_kind("", "Node").flat_map(|node| labels(node, "/metadata/labels")).collect();
        let unmet: Vec<String> = wanted(set).filter(|label| !on_nodes.contains(label)).collect();
        let misspelt =
            unmet.iter().find_map(|label| Some((label, on_nodes.iter().find(|other| is_typo_of(label, other))?)));
        let is_running = |pod: &Object| self.objects.is_under_test(pod) && !health::has_ended(pod);
        let message = match misspelt {
            Some((label, other)) => format!("runs on no node: it asks for the label {label}, and a node has {other}"),
            None if index.of_kind("", "Pod").any(is_running) => return,
            None if unmet.is_empty() => "runs on no node, and nothing else runs".into(),
            None => format!("runs on no node, and nothing else runs: no node has the label {}", unmet.join(" or ")),
        };
        look.warnings.push(Warning { class: Class::Unschedulable, object: set.reference(), message });
    }
}

fn labels(object: &Object, pointer: &str) -> Vec<String> {
    let labels = object.pointer(pointer).and_then(|labels| labels.as_object()).into_iter().flatten();
    labels.map(|(key, value)| format!("{key}={}", text(value))).collect()
}

fn wanted(set: &Object) -> impl Iterator<Item = String> {
    let terms = set.pointer(REQUIRED).map_or(&[][..], |required| items(&required["nodeSelectorTerms"]));
    let choices =
        terms.iter().flat_map(|term| items(&term["matchExpressions"])).filter(|rule| rule["operator"] == "In");
    let by_affinity = choices
        .flat_map(|rule| items(&rule["values"]).iter().map(|value| format!("{}={}", text(&rule["key"]), text(value))));
    labels(set, "/spec/template/spec/nodeSelector").into_iter().chain(by_affinity)
}

/// One slip, so that `arm64` is not taken for `amd64`.
fn is_typo_of(label: &str, other: &str) -> bool {
    strsim::damerau_levenshtein(&label.to_lowercase(), &other.to_lowercase()) <= 1
}
