//! What keeps attempts from running side by side.

use serde_json::Value;

use crate::class::Class;
use crate::results::{AttemptResult, ResultClass, Verdict};
use crate::suite::{FaultKind, Scenario, Suite};

impl Suite {
    /// What two of its clusters could not both have.
    pub fn unshareable(&self) -> Option<&'static str> {
        let config = &self.cluster.config.document;
        let of_nodes = |key| items(&config["nodes"]).flat_map(move |node| items(&node[key]));
        let mut ports = of_nodes("extraPortMappings").map(|mapping| &mapping["hostPort"]);
        let is_fixed = |port: &Value| port.as_i64().is_some_and(|port| port > 0);
        if self.cluster.name.is_some() {
            Some("a fixed cluster name")
        } else if is_fixed(&config["networking"]["apiServerPort"]) || ports.any(is_fixed) {
            Some("ports on this machine")
        } else {
            of_nodes("extraMounts")
                .any(|mount| mount["readOnly"] != true)
                .then_some("a writable folder of this machine")
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Scenario {
    /// A slow node is given a share of the CPU, and would get less beside other work.
    pub fn needs_the_machine(&self) -> bool {
        self.faults.iter().any(|fault| matches!(fault.kind, FaultKind::SlowNode(_)))
    }
}

impl AttemptResult {
    /// Whether it went wrong in a way that a busy machine can bring about.
    pub fn may_be_from_load(&self) -> bool {
        use Class::*;
        let is_certain = matches!(
            self.class(),
            ResultClass::Cause(
                ImageUnavailable
                    | ArchMismatch
                    | ImmutableField
                    | AdmissionDenied
                    | FieldManagerConflict
                    | ObjectTooLarge
                    | CrdStoredVersion
                    | InvalidManifest
                    | SecurityContext
                    | NotIdempotent
                    | DataAtRisk
                    | Leftovers
                    | StaleConfig
            )
        );
        matches!(self.verdict, Verdict::Failed | Verdict::Error) && !is_certain
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_what_is_fixed_or_writable_keeps_a_suite_to_one_cluster() {
        let text = "{version: 1, name: s, steps: [{name: i, run: x}]}";
        let mut suite = crate::suite::parse(text, "s.yaml".as_ref(), &Default::default()).unwrap().remove(0);
        for (node, shares) in [
            (json!({"extraPortMappings": [{"containerPort": 80}], "extraMounts": [{"readOnly": true}]}), true),
            (json!({"extraPortMappings": [{"containerPort": 80, "hostPort": 8080}]}), false),
            (json!({"extraMounts": [{"hostPath": "data"}]}), false),
        ] {
            suite.cluster.config.document["nodes"] = json!([node]);
            assert_eq!(suite.unshareable().is_none(), shares, "{node}");
        }
    }
}
