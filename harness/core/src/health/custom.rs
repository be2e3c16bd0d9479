//! Custom resources, judged by the conventions that operators share. No rule here knows a kind or a group.

use serde_json::Value;

use super::Unhealthy::{self, Failing, Progressing};
use super::condition::{READY, StatusCondition, observed_generation};
use super::doubt::{self, field, short_of};
use super::wording::{ConditionTone, tone};
use crate::evidence::Object;

const FAILED: [&str; 3] = ["Degraded", "Stalled", "Failed"];

/// A custom resource, with what its CRD says of its version.
pub struct Custom<'a> {
    object: &'a Object,
    status: &'a Value,
    conditions: Vec<StatusCondition<'a>>,
    /// `None` when the CRD is not at hand.
    version: Option<&'a Value>,
}

impl<'a> Custom<'a> {
    pub fn new(object: &'a Object, crd: Option<&'a Object>) -> Self {
        let wanted = object.text("/apiVersion").rsplit('/').next().unwrap_or_default();
        let version = crd.and_then(|crd| crd.list("/spec/versions").iter().find(|version| version["name"] == wanted));
        Self { object, status: &object["status"], conditions: StatusCondition::all(&object["status"]), version }
    }

    /// What is certainly wrong, and fails an attempt.
    pub fn failure(&self) -> Option<Unhealthy> {
        if self.is_untouched() || is_at_rest(self.object) {
            return None;
        }
        let failed = self.conditions.iter().find(|condition| FAILED.contains(&condition.name()) && condition.is_true());
        let unready =
            self.conditions.iter().find(|condition| READY.contains(&condition.name()) && !condition.is_true());
        let unready = unready.filter(|condition| tone(condition.reason()) != ConditionTone::Resting);
        if let Some(condition) = failed {
            Some(Failing(format!("has {condition}")))
        } else if self.object.text("/status/phase").eq_ignore_ascii_case("failed") {
            Some(Failing(field(self.status, "phase", self.object.text("/status/phase"))))
        } else if let Some(condition) = unready {
            Some(short_of(*condition))
        } else {
            let ready = self
                .conditions
                .iter()
                .any(|condition| READY.contains(&condition.name()) && condition.generation().is_some());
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
        doubt::gravest(self.object).or_else(|| self.behind())
    }

    fn behind(&self) -> Option<Unhealthy> {
        let generation = self.object.number("/metadata/generation").filter(|_| self.counts_generations())?;
        let in_conditions =
            || StatusCondition::at_any_depth(self.status).iter().filter_map(|condition| condition.generation()).max();
        let observed = observed_generation(self.status).or_else(in_conditions)?;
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
            None => self.status.as_object().is_some_and(|fields| !fields.is_empty()),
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
            ("conditions", Value::Array(_)) => {
                self.conditions.iter().all(|condition| condition.changed_at().starts_with("1970"))
            }
            _ => value.is_null(),
        })
    }
}

/// Paused, suspended or scaled to zero by its owner's wish, so that nothing is expected of condition.
pub fn is_at_rest(object: &Object) -> bool {
    let in_spec = ["paused", "pause", "suspend", "suspended"].iter().any(|field| object["spec"][field] == true);
    let mut annotations = object["metadata"]["annotations"].as_object().into_iter().flatten();
    let annotated = annotations.any(|(name, value)| name.ends_with("/paused") && value != "false");
    in_spec || annotated || object.number("/spec/replicas") == Some(0)
}
