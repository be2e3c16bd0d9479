//! What the software's own controllers have done so far, and whether any has yet to act.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::Value;

use super::children;
use super::objects::Objects;
use crate::end_state::{Deed, EndState, ObjectOutcome, Past};
use crate::evidence::{Object, Observed};
use crate::health;

/// These come and go by the clock, or follow from other objects.
const PASSING: [&str; 5] = ["Lease", "Event", "Endpoints", "EndpointSlice", "CertificateSigningRequest"];

/// So many of an object's latest writes are remembered.
const REMEMBERED: usize = 32;

/// By uid, the objects that pods under test have written.
#[derive(Default)]
pub struct WrittenByPods(HashMap<String, Written>);

pub struct Written {
    pub was_made: bool,
    pub first_at: f64,
    /// The latest, oldest first.
    pub times: VecDeque<f64>,
}

impl WrittenByPods {
    pub fn add(&mut self, at: f64, uid: &str, created: bool) {
        let new = || Written { was_made: created, first_at: at, times: VecDeque::new() };
        let times = &mut self.0.entry(uid.into()).or_insert_with(new).times;
        times.push_back(at);
        if times.len() > REMEMBERED {
            times.pop_front();
        }
    }

    pub fn of(&self, object: &Object) -> Option<&Written> {
        self.0.get(object.uid())
    }

    pub fn all(&self) -> impl Iterator<Item = &Written> {
        self.0.values()
    }
}

/// `counts` says whether the suite has left an object to be judged.
pub fn end_state(objects: &Objects, counts: &dyn Fn(&Object) -> bool) -> EndState {
    let outcome = |seen: &Observed| {
        let deed = deed(seen, objects).filter(|_| counts(&seen.object))?;
        let has_settled = !is_unsettled(&seen.object, objects);
        Some(ObjectOutcome::of(&seen.object, deed, Past { written_once: seen.changed_at.is_none(), has_settled }))
    };
    let end_state: EndState = objects.all().filter_map(outcome).collect();
    end_state.with_children(&children::existing(objects, counts))
}

/// Whether a controller made it, and not a step or Kubernetes.
pub fn is_made_by_one(seen: &Observed, objects: &Objects) -> bool {
    // An owner also shows the work of a controller that `setup` installed, or that goes around the API proxy.
    let owner = seen.object.owner_uid().and_then(|uid| objects.index.by_uid(uid));
    let has_custom_owner = owner.is_some_and(|owner| health::is_custom(owner) && objects.is_touched(owner));
    let by_a_pod = objects.pod_writes.of(&seen.object).is_some_and(|written| written.was_made);
    seen.created_at.is_some() && (by_a_pod || has_custom_owner)
}

/// A finished run may be cleared away at any time.
pub fn is_a_run(object: &Object) -> bool {
    object.is("batch", "Job") || (object.is("", "Pod") && object["spec"]["restartPolicy"] != "Always")
}

pub fn is_passing(object: &Object) -> bool {
    PASSING.contains(&object.kind()) && !health::is_custom(object)
}

fn deed(seen: &Observed, objects: &Objects) -> Option<Deed> {
    let object = &seen.object;
    let has_status = health::is_custom(object) && objects.is_touched(object) && object["status"].is_object();
    let is_gone = seen.deleted_at.is_some();
    match (is_made_by_one(seen, objects), is_gone) {
        _ if is_passing(object) || (object.terminating() && !is_gone) => None,
        _ if is_a_run(object) && (is_gone || object["spec"]["ttlSecondsAfterFinished"].is_number()) => None,
        (true, true) => Some(Deed::Removed),
        (true, false) => Some(Deed::Made),
        (false, false) if has_status || objects.pod_writes.of(object).is_some() => Some(Deed::ActedOn),
        (false, _) => None,
    }
}

pub fn is_unsettled(object: &Object, objects: &Objects) -> bool {
    health::is_custom(object) && health::assess(&objects.index, object).is_some()
}

/// Whether a custom resource of the steps looks unfinished, or has not been acted on.
pub fn has_work_waiting(objects: &Objects, counts: &dyn Fn(&Object) -> bool) -> bool {
    objects.existing().any(|object| is_unsettled(object, objects) && objects.is_touched(object) && counts(object))
}

/// Whether the steps run a pod and let it write to the API server.
pub fn is_any_running(objects: &Objects) -> bool {
    let is_running = |pod: &&Object| pod.text("/status/phase") == "Running" && objects.is_under_test(pod);
    let accounts: HashSet<(&str, &str)> = (objects.index.of_kind("", "Pod").filter(is_running))
        .map(|pod| (pod.namespace(), pod.text("/spec/serviceAccountName")))
        .collect();
    let rbac = "rbac.authorization.k8s.io";
    let mut bindings =
        ["RoleBinding", "ClusterRoleBinding"].into_iter().flat_map(|kind| objects.index.of_kind(rbac, kind));
    bindings.any(|binding| {
        let is_running = |subject: &Value| {
            let namespace = subject["namespace"].as_str().unwrap_or(binding.namespace());
            accounts.contains(&(namespace, subject["name"].as_str().unwrap_or_default()))
        };
        let (kind, name) = (binding.text("/roleRef/kind"), binding.text("/roleRef/name"));
        let role = objects.index.find(rbac, kind, if kind == "Role" { binding.namespace() } else { "" }, name);
        binding.list("/subjects").iter().any(is_running)
            && role.is_some_and(|role| role.list("/rules").iter().any(allows_lasting_writes))
    })
}

fn allows_lasting_writes(rule: &Value) -> bool {
    let listed = |field: &str| rule[field].as_array().into_iter().flatten().filter_map(Value::as_str);
    let is_lasting = |resource: &str| !["leases", "events"].contains(&resource) && !resource.ends_with("reviews");
    listed("verbs").any(|verb| ["create", "update", "patch", "*"].contains(&verb))
        && listed("resources").any(is_lasting)
}
