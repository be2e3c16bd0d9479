//! The cluster's objects and events, as the journal has shown them so far.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::controllers::WrittenByPods;
use crate::evidence::{ClusterEvent, Denials, Object, ObjectRef, Observed, Problem, ResourceType, Snapshot, owners};
use crate::health::runs::Runs;
use crate::health::{self, Index, Overlap};

/// Of a long history, the first few versions and the latest are kept.
const HISTORY_HEAD: usize = 8;
const HISTORY: usize = 32;

/// Kinds that help to explain a failure even when the attempt never touched them.
pub const CONTEXT: [&str; 12] = [
    "Node",
    "Pod",
    "Deployment",
    "ReplicaSet",
    "StatefulSet",
    "DaemonSet",
    "Service",
    "EndpointSlice",
    "StorageClass",
    "ResourceQuota",
    "ValidatingWebhookConfiguration",
    "MutatingWebhookConfiguration",
];

/// All maps that are iterated are ordered, so that a replay gives the very same result.
#[derive(Default)]
pub struct Objects {
    types: HashMap<(String, String), ResourceType>,
    /// Deleted ones too. `touched` is filled in on the way out, when the owners are known.
    by_uid: BTreeMap<String, Observed>,
    /// As they were when the attempt began.
    at_start: HashMap<String, Object>,
    edited: HashSet<String>,
    /// As they were before their spec or data last changed.
    before_change: HashMap<String, Object>,
    /// What `healthy.run` made, which is its own to judge.
    of_health_run: HashSet<String>,
    events: BTreeMap<String, ClusterEvent>,
    /// Those that exist now, and those that did when the attempt began.
    pub index: Index,
    pub before: Index,
    pub runs: Runs,
    pub pod_writes: WrittenByPods,
    /// In the order in which they were seen.
    pub overlaps: Vec<Overlap>,
    /// Whether cluster DNS answered before the first step.
    pub dns_worked: bool,
    pub scalings: Vec<Scaling>,
    pub denials: Denials,
    /// The node of each restart that an action made.
    pub reboots: Vec<String>,
    /// The types whose objects may be out of date here, as of the last sync.
    pub unreadable: Vec<Problem>,
}

/// One change of a workload's replicas.
pub struct Scaling {
    pub at: f64,
    pub uid: String,
    pub from: i64,
    pub to: i64,
}

impl Objects {
    pub fn add_type(&mut self, resource: &ResourceType) {
        self.types.insert((resource.group.clone(), resource.kind.clone()), resource.clone());
    }

    pub fn add_present(&mut self, object: &Object) {
        self.at_start.insert(object.uid().into(), object.clone());
        if !object.is("", "Event") {
            self.by_uid.insert(object.uid().into(), observed(object, None));
            self.index.put(object);
            self.before.put(object);
            self.runs.add_present(object);
        }
    }

    pub fn change(&mut self, at: f64, object: &Object, edited: bool, in_health_run: bool) {
        self.runs.see(at, object, &self.index);
        if object.is("", "Event") {
            return self.take_event(at, object);
        }
        self.index.put(object);
        Overlap::note(&mut self.overlaps, at, object, &self.index);
        if edited {
            self.edited.insert(object.uid().into());
        }
        if !self.by_uid.contains_key(object.uid()) {
            let owner = object.owner_uid().filter(|owner| self.by_uid.contains_key(*owner));
            if owner.map_or(in_health_run, |owner| self.of_health_run.contains(owner)) {
                self.of_health_run.insert(object.uid().into());
            }
        }
        let seen = self.by_uid.entry(object.uid().into()).or_insert_with(|| observed(object, Some(at)));
        if let (Some(from), Some(to)) = (seen.object.number("/spec/replicas"), object.number("/spec/replicas"))
            && from != to
        {
            self.scalings.push(Scaling { at, uid: object.uid().into(), from, to });
        }
        if !seen.object.has_content_of(object) {
            let before = self.before_change.insert(object.uid().into(), seen.object.clone());
            seen.undid_change_at =
                seen.changed_at.filter(|_| before.is_some_and(|earlier| earlier.has_content_of(object)));
            seen.changed_at = Some(at);
        }
        let state = health::state(object);
        if !state.is_empty() && seen.history.last().is_none_or(|last| last.state != state) {
            if seen.history.len() == HISTORY {
                seen.history.remove(HISTORY_HEAD);
            }
            let (terminating, status) = (object.terminating(), object["status"].clone());
            seen.history.push(Snapshot { at, state, terminating, status });
        }
        seen.object = object.clone();
    }

    pub fn delete(&mut self, at: f64, object: &Object) {
        if !object.is("", "Event") {
            self.change(at, object, true, false);
            self.by_uid.entry(object.uid().into()).and_modify(|seen| seen.deleted_at = Some(at));
            self.index.remove(object);
        }
    }

    fn take_event(&mut self, at: f64, event: &Object) {
        let earlier = self.as_it_was(event).map_or(0, event_count);
        let about = |field| event["involvedObject"][field].as_str().unwrap_or_default().to_owned();
        let seen = ClusterEvent {
            first_at: self.events.get(event.uid()).map_or(at, |seen| seen.first_at),
            last_at: at,
            count: event_count(event).saturating_sub(earlier).max(1),
            warning: event["type"] == "Warning",
            reason: event.text("/reason").into(),
            message: event.text("/message").into(),
            object: ObjectRef { kind: about("kind"), namespace: about("namespace"), name: about("name") },
            object_uid: about("uid"),
        };
        self.events.insert(event.uid().into(), seen);
    }

    /// Deleted ones too.
    pub fn all(&self) -> impl Iterator<Item = &Observed> {
        self.by_uid.values()
    }

    pub fn existing(&self) -> impl Iterator<Item = &Object> {
        self.all().filter(|seen| seen.deleted_at.is_none()).map(|seen| &seen.object)
    }

    /// The same object when the attempt began.
    pub fn as_it_was(&self, object: &Object) -> Option<&Object> {
        self.at_start.get(object.uid())
    }

    /// Of all that have had this name: each as it was last seen, before its last change, and when the attempt began.
    pub fn versions_of<'a>(&'a self, name: &'a ObjectRef) -> impl Iterator<Item = &'a Object> {
        let is_named = |object: &&Object| object.name() == name.name && object.reference() == *name;
        let latest = self.all().map(|seen| &seen.object).filter(is_named);
        latest.flat_map(|object| [Some(object), self.before_change.get(object.uid()), self.as_it_was(object)]).flatten()
    }

    pub fn is_deleted(&self, uid: &str) -> bool {
        self.by_uid.get(uid).is_some_and(|seen| seen.deleted_at.is_some())
    }

    /// How often an action has restarted this pod's node.
    pub fn reboots_of(&self, pod: &Object) -> u64 {
        self.reboots.iter().filter(|node| *node == pod.text("/spec/nodeName")).count() as u64
    }

    pub fn type_of(&self, object: &Object) -> Option<&ResourceType> {
        self.types.get(&(object.group().into(), object.kind().into()))
    }

    pub fn lineage(&self, object: &Object) -> Vec<Object> {
        owners::lineage(object, |uid| Some(self.by_uid.get(uid)?.object.clone()))
    }

    fn is_edited(&self, object: &Object) -> bool {
        self.edited.contains(object.uid())
    }

    pub fn is_touched(&self, object: &Object) -> bool {
        self.is_edited(object) && owners::is_touched(&self.lineage(object), |link| self.is_edited(link))
    }

    pub fn is_under_test(&self, object: &Object) -> bool {
        owners::is_under_test(&self.lineage(object), |link| self.is_edited(link))
    }

    pub fn is_of_health_run(&self, object: &Object) -> bool {
        self.of_health_run.contains(object.uid())
    }

    /// What the attempt touched, deleted objects too, and the context; in the order of their names.
    pub fn for_evidence(&self) -> Vec<Observed> {
        let wanted = self.all().filter_map(|seen| {
            let touched = self.is_touched(&seen.object);
            (touched || CONTEXT.contains(&seen.object.kind())).then(|| Observed { touched, ..seen.clone() })
        });
        let mut objects: Vec<_> = wanted.collect();
        objects.sort_by_cached_key(|seen| (seen.object.reference(), seen.deleted_at.is_none()));
        objects
    }

    /// Oldest first. Late words on the objects of an earlier attempt are left out.
    pub fn events(&self) -> Vec<ClusterEvent> {
        let ours = |event: &&ClusterEvent| {
            event.object_uid.is_empty() || event.object.kind == "Node" || self.by_uid.contains_key(&event.object_uid)
        };
        let mut events: Vec<_> = self.events.values().filter(ours).cloned().collect();
        events.sort_by(|a, b| a.first_at.total_cmp(&b.first_at));
        events
    }
}

fn observed(object: &Object, created_at: Option<f64>) -> Observed {
    Observed {
        object: object.clone(),
        touched: false,
        created_at,
        changed_at: None,
        undid_change_at: None,
        deleted_at: None,
        history: Vec::new(),
    }
}

fn event_count(event: &Object) -> u64 {
    event["series"]["count"].as_u64().or(event["count"].as_u64()).unwrap_or(1)
}
