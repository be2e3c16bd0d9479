//! Custom resources, judged by the conventions that operators share. No rule here knows a kind or a group.

use serde_json::Value;

use super::Unhealthy::{self, Failing, Progressing};
use super::condition::{Condition, explanation, observed_generation};
use super::wording::{Tone, tone};
use crate::evidence::Object;

const READY: [&str; 2] = ["Ready", "Available"];
const FAILED: [&str; 3] = ["Degraded", "Stalled", "Failed"];
/// The last word of a field that sums up a status.
const STATES: [&str; 4] = ["phase", "state", "status", "health"];
/// Fields that count what is there, each beside the field that counts what should be.
const COUNTS: [(&str, &str); 6] = [
    ("readyReplicas", "replicas"),
    ("availableReplicas", "replicas"),
    ("updatedReplicas", "replicas"),
    ("readyInstances", "instances"),
    ("availableNodes", "expectedNodes"),
    ("ready", "size"),
];

/// A custom resource, with what its CRD says of its version.
pub struct Custom<'a> {
    object: &'a Object,
    status: &'a Value,
    conditions: Vec<Condition<'a>>,
    /// `None` when the CRD is not at hand.
    version: Option<&'a Value>,
}

impl<'a> Custom<'a> {
    pub fn new(object: &'a Object, crd: Option<&'a Object>) -> Self {
        let wanted = object.text("/apiVersion").rsplit('/').next().unwrap_or_default();
        let version = crd.and_then(|crd| crd.list("/spec/versions").iter().find(|version| version["name"] == wanted));
        Self { object, status: &object["status"], conditions: Condition::all(&object["status"]), version }
    }

    /// What is certainly wrong, and fails an attempt.
    pub fn failure(&self) -> Option<Unhealthy> {
        if self.is_untouched() || is_at_rest(self.object) {
            return None;
        }
        let failed = self.conditions.iter().find(|it| FAILED.contains(&it.name()) && it.is_true());
        let unready = self.conditions.iter().find(|it| READY.contains(&it.name()) && !it.is_true());
        if let Some(condition) = failed {
            Some(Failing(format!("has {condition}")))
        } else if self.object.text("/status/phase").eq_ignore_ascii_case("failed") {
            Some(Failing(self.field("phase", self.object.text("/status/phase"))))
        } else if let Some(condition) = unready {
            Some(short_of(*condition))
        } else {
            let ready = self.conditions.iter().any(|it| READY.contains(&it.name()) && it.generation().is_some());
            self.behind().filter(|_| ready || observed_generation(self.status).is_some())
        }
    }

    /// What may be wrong, and only warns.
    pub fn doubt(&self) -> Option<Unhealthy> {
        if is_at_rest(self.object) {
            return None;
        }
        if self.is_untouched() {
            return self.has_status().then(|| Progressing("has no status: no controller has acted on it".into()));
        }
        let conditions = self.all_conditions();
        // One of an earlier generation was left behind when its controller moved on.
        let newest = conditions.iter().filter_map(|condition| condition.generation()).max();
        let conditions = conditions.into_iter().filter(|it| it.generation().is_none() || it.generation() == newest);
        let mut doubts: Vec<_> = conditions.filter_map(|condition| self.of_condition(condition)).collect();
        doubts.extend(self.states().into_iter().filter_map(|(field, value)| match tone(value) {
            Tone::Failure => Some(Failing(self.field(&field, value))),
            Tone::Unfinished if !self.is_ready() => Some(Progressing(self.field(&field, value))),
            _ => None,
        }));
        doubts.extend([self.error(), self.not_ready(), self.short_of_replicas(), self.behind()].into_iter().flatten());
        doubts.retain(|doubt| !(matches!(doubt, Progressing(_)) && self.is_held()));
        // Of equals, the first.
        doubts.into_iter().min_by_key(|doubt| matches!(doubt, Progressing(_)))
    }

    fn all_conditions(&self) -> Vec<Condition<'a>> {
        self.conditions.iter().copied().chain(parts(self.status).flat_map(Condition::all)).collect()
    }

    /// Whether it says that it is paused, or waits for someone's approval.
    fn is_held(&self) -> bool {
        let says_so = |it: &Condition| tone(it.name()) == Tone::Resting || it.reason().contains("Approval");
        self.conditions.iter().any(|condition| condition.is_true() && says_so(condition))
    }

    fn is_ready(&self) -> bool {
        self.conditions.iter().any(|condition| condition.name() == "Ready" && condition.is_true())
    }

    fn of_condition(&self, condition: Condition) -> Option<Unhealthy> {
        let (name, reason) = (tone(condition.name()), tone(condition.reason()));
        if reason == Tone::Resting || condition.text("severity") == "Info" {
            return None;
        }
        let failing = || Some(Failing(format!("has {condition}")));
        match (name, condition.is_true()) {
            (Tone::Failure, true) => failing(),
            (Tone::Failure | Tone::Resting, _) => None,
            (_, false) if reason == Tone::Failure => failing(),
            // Beside `Ready`, the others are details.
            _ if self.is_ready() => None,
            (Tone::Unfinished, true) if reason != Tone::Success => Some(Progressing(format!("has {condition}"))),
            (Tone::Success, false) => Some(short_of(condition)),
            _ => None,
        }
    }

    /// `phase`, `currentState`, `applicationState.state` and the like, with their values.
    fn states(&self) -> Vec<(String, &'a str)> {
        let is_state = |field: &str| STATES.iter().any(|state| field.to_lowercase().ends_with(state));
        let mut states = Vec::new();
        for (field, value) in self.status.as_object().into_iter().flatten() {
            states.extend(value.as_str().filter(|_| is_state(field)).map(|value| (field.clone(), value)));
            let inner = STATES.iter().filter_map(|state| Some((format!("{field}.{state}"), value[state].as_str()?)));
            states.extend(inner);
        }
        states
    }

    fn field(&self, field: &str, value: &str) -> String {
        match explanation(self.status).as_str() {
            "" => format!("has the {field} {value}"),
            why => format!("has the {field} {value} ({why})"),
        }
    }

    fn error(&self) -> Option<Unhealthy> {
        let fields = ["error", "errorMessage", "failureMessage", "failureReason"];
        let error = fields.iter().find_map(|field| self.status[field].as_str().filter(|text| !text.is_empty()))?;
        Some(Failing(format!("reports an error: {error}")))
    }

    fn not_ready(&self) -> Option<Unhealthy> {
        let field =
            ["ready", "readyToUse", "available", "healthy"].into_iter().find(|field| self.status[field] == false)?;
        Some(Progressing(self.field(field, "false")))
    }

    fn short_of_replicas(&self) -> Option<Unhealthy> {
        COUNTS.into_iter().filter(|_| !self.is_ready()).find_map(|(field, whole)| {
            let wanted = self.object["spec"][whole].as_i64().or(self.status[whole].as_i64())?;
            let has = self.status[field].as_i64().filter(|has| *has < wanted)?;
            Some(Progressing(format!("has {field} {has} of {wanted}")))
        })
    }

    fn behind(&self) -> Option<Unhealthy> {
        let generation = self.object.number("/metadata/generation").filter(|_| self.counts_generations())?;
        let in_conditions = || self.all_conditions().iter().filter_map(|condition| condition.generation()).max();
        let as_text = || self.status["observedGeneration"].as_str()?.parse().ok();
        let observed = observed_generation(self.status).or_else(in_conditions).or_else(as_text)?;
        (observed < generation)
            .then(|| Progressing(format!("is at generation {generation}, and its status is of generation {observed}")))
    }

    /// Without a status subresource each write of the status makes a new generation, so it is always behind.
    pub fn counts_generations(&self) -> bool {
        self.version.is_none_or(|version| version["subresources"]["status"].is_object())
    }

    fn has_status(&self) -> bool {
        match self.version {
            Some(version) => {
                let fields = self.schema()["properties"].as_object().is_some_and(|fields| !fields.is_empty());
                let is_open = self.schema().is_null() || self.schema()["x-kubernetes-preserve-unknown-fields"] == true;
                fields || (is_open && version["subresources"]["status"].is_object())
            }
            None => self.status.is_object(),
        }
    }

    fn schema(&self) -> &'a Value {
        self.version.map_or(&Value::Null, |version| &version["schema"]["openAPIV3Schema"]["properties"]["status"])
    }

    /// Whether its status is empty, or only what its CRD gives to every new object.
    fn is_untouched(&self) -> bool {
        let schema = self.schema();
        self.status.as_object().into_iter().flatten().all(|(field, value)| match (field.as_str(), value) {
            _ if schema["default"][field] == *value || schema["properties"][field]["default"] == *value => true,
            ("observedGeneration", Value::Number(_)) => observed_generation(self.status).is_none(),
            ("conditions", Value::Array(_)) => self.conditions.iter().all(|it| it.changed_at().starts_with("1970")),
            _ => value.is_null(),
        })
    }
}

/// Paused, suspended or scaled to zero by its owner's wish, so that nothing is expected of it.
pub fn is_at_rest(object: &Object) -> bool {
    let in_spec = ["paused", "pause", "suspend", "suspended"].iter().any(|field| object["spec"][field] == true);
    let mut annotations = object["metadata"]["annotations"].as_object().into_iter().flatten();
    let annotated = annotations.any(|(name, value)| name.ends_with("/paused") && value != "false");
    in_spec || annotated || object.number("/spec/replicas") == Some(0)
}

/// A condition that should be True and is not.
fn short_of(condition: Condition) -> Unhealthy {
    let words = format!("has {condition}");
    let under_way = matches!(tone(condition.reason()), Tone::Unfinished) && !condition.reason().starts_with("Not");
    if condition.is_false() && !under_way { Failing(words) } else { Progressing(words) }
}

/// The parts of a status that may have conditions of their own: a route's parents, a gateway's listeners.
fn parts(status: &Value) -> impl Iterator<Item = &Value> {
    let fields = status.as_object().into_iter().flat_map(|fields| fields.values());
    fields.flat_map(|field| field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice))
}
