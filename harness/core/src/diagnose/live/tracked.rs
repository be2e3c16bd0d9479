//! One object as it was when the attempt failed.

use std::cell::OnceCell;

use serde_json::Value;

use super::candidate::Candidate;
use crate::evidence::{ClusterEvent, Object, ObjectRef, Observed, Problem, Snapshot};
use crate::health;

/// An object as it was when the attempt failed.
pub struct Tracked<'a> {
    pub observed: &'a Observed,
    pub name: ObjectRef,
    /// As it was at `until`.
    pub object: Object,
    /// The failure, or the earlier moment at which the object was deleted or missed its deadline.
    pub until: f64,
    /// Deleted, or on its way out.
    pub gone: bool,
    pub problem: Option<String>,
    /// The problems with it whose class the health check has itself established.
    pub established: Vec<&'a Problem>,
    /// Up to `until`, in the order of their last occurrence.
    pub events: Vec<&'a ClusterEvent>,
    pub candidates: OnceCell<Vec<Candidate>>,
}

impl<'a> Tracked<'a> {
    pub fn new(observed: &'a Observed, events: Vec<&'a ClusterEvent>, until: f64) -> Self {
        let object = observed.object.clone();
        let gone = observed.deleted_at.is_some() || object.terminating();
        let (name, problem) = (object.reference(), health::problem(&object));
        let mut tracked = Self {
            observed,
            name,
            object,
            until,
            gone,
            problem,
            established: Vec::new(),
            events,
            candidates: OnceCell::new(),
        };
        if gone {
            let leaving = observed.history.iter().find(|snapshot| snapshot.terminating).map(|snapshot| snapshot.at);
            tracked.rewind(leaving.or(observed.deleted_at).unwrap_or(until).min(until));
        } else if observed.history.last().is_some_and(|snapshot| snapshot.at > until) {
            tracked.rewind(until);
        }
        tracked
    }

    pub fn rewind(&mut self, to: f64) {
        self.until = to;
        self.events.retain(|event| event.first_at <= to);
        let mut value = Value::clone(&self.observed.object);
        if let (Some(then), Some(fields)) = (self.snapshot(), value.as_object_mut()) {
            fields.insert("status".into(), then.status.clone());
            fields.get_mut("metadata").and_then(Value::as_object_mut).map(|meta| meta.remove("deletionTimestamp"));
        }
        self.object = value.into();
        self.problem = health::problem(&self.object);
    }

    fn snapshot(&self) -> Option<&'a Snapshot> {
        self.observed.history.iter().rfind(|snapshot| snapshot.at <= self.until && !snapshot.terminating)
    }

    /// When it entered its present state.
    pub fn since(&self) -> f64 {
        self.snapshot().map_or(self.born(), |snapshot| snapshot.at)
    }

    pub fn born(&self) -> f64 {
        self.observed.created_at.unwrap_or(0.0)
    }

    pub fn was_ever_ready(&self) -> bool {
        let is_ready = |condition: &Value| condition["type"] == "Ready" && condition["status"] == "True";
        let conditions = self.observed.history.iter().filter_map(|snapshot| snapshot.status["conditions"].as_array());
        conditions.flatten().any(is_ready)
    }

    pub fn is_pod(&self) -> bool {
        self.object.is("", "Pod")
    }

    pub fn phase(&self) -> &str {
        self.object.text("/status/phase")
    }

    /// Whether its kind comes from a CRD, as far as its group tells.
    pub fn is_custom(&self) -> bool {
        let group = self.object.group();
        group.contains('.') && (!group.ends_with(".k8s.io") || group.starts_with("gateway."))
    }

    pub fn events(&self, reason: &'a str) -> impl DoubleEndedIterator<Item = &'a ClusterEvent> {
        self.events.iter().copied().filter(move |event| event.reason == reason)
    }

    /// The statuses of the containers that are not ready, or of all when all are.
    pub fn suspect_containers(&self) -> impl Iterator<Item = &Value> {
        let all_ready = self.object.container_statuses().all(|status| status["ready"] == true);
        self.object.container_statuses().filter(move |status| all_ready || status["ready"] != true)
    }

    /// When a Deployment last exceeded its progress deadline, even if the condition has gone since.
    pub fn missed_deadline(&self) -> Option<f64> {
        let missed = |status: &Value| {
            status["conditions"].as_array().into_iter().flatten().any(|c| c["reason"] == "ProgressDeadlineExceeded")
        };
        let latest = self.observed.history.iter().rev().skip_while(|snapshot| !missed(&snapshot.status));
        let began = latest.take_while(|snapshot| missed(&snapshot.status)).last().map(|snapshot| snapshot.at);
        began.or_else(|| missed(&self.object["status"]).then_some(self.until))
    }
}

pub fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
