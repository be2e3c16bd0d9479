//! What is wrong with one object among the others, and whether that fails an attempt or only warns.

use serde::{Deserialize, Serialize};

use super::custom::Custom;
use super::index::Index;
use super::{Unhealthy, job, service, status, webhook};
use crate::class::Class;
use crate::evidence::{Object, ObjectRef, Problem, owners};

#[derive(Debug, Clone, PartialEq)]
pub struct HealthFinding {
    pub unhealthy: Unhealthy,
    /// `None` when the object's own status shows it, and naming it is left to the diagnosis. A warning has one.
    pub class: Option<Class>,
    pub fails: bool,
}

/// Something that may be broken. It changes no verdict.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    pub class: Class,
    pub object: ObjectRef,
    /// Reads on from the object's name.
    pub message: String,
}

/// `service-unreachable: Service shop/web selects no pod`
impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {} {}", self.class, self.object, self.message)
    }
}

impl Warning {
    /// What it is under `healthy.strict`.
    pub fn problem(self) -> Problem {
        Problem::of(self.object, self.message).classed(self.class)
    }
}

impl HealthFinding {
    pub(super) fn failure(class: Class, unhealthy: Unhealthy) -> Self {
        Self { unhealthy, class: Some(class), fails: true }
    }

    pub(super) fn warning(class: Class, unhealthy: Unhealthy) -> Self {
        Self { unhealthy, class: Some(class), fails: false }
    }

    pub(super) fn of_status(unhealthy: Unhealthy) -> Self {
        Self { unhealthy, class: None, fails: true }
    }

    pub fn problem(&self, object: &Object) -> Problem {
        Problem { class: self.class, ..Problem::of(object.reference(), self.unhealthy.to_string()) }
    }
}

/// The gravest thing that the objects show to be wrong with this one.
pub fn assess(objects: &Index, object: &Object) -> Option<HealthFinding> {
    if object.terminating() {
        return None;
    }
    if status::is_custom(object) {
        let custom = Custom::new(object, objects.crd_of(object));
        let doubt = || custom.doubt().map(|doubt| HealthFinding::warning(Class::RolloutStalled, doubt));
        return custom.failure().map(HealthFinding::of_status).or_else(doubt);
    }
    let own = status::judge(object).filter(|_| !is_excused(objects, object)).map(HealthFinding::of_status);
    own.or_else(|| match (object.group(), object.kind()) {
        ("", "Service") => service::assess(objects, object),
        _ if webhook::is_configuration(object) => webhook::assess(objects, object),
        _ => None,
    })
}

/// Whether an object that is not ready is so for a good reason.
fn is_excused(objects: &Index, object: &Object) -> bool {
    if object.is("", "PersistentVolumeClaim") {
        return waits_for_first_consumer(objects, object);
    }
    let is_spoken_for = match object.list("/metadata/ownerReferences").first() {
        // By its Job, whose own watch is a moment behind.
        Some(owner) => owner["kind"] == "Job" && job::job_of(objects, object).is_none(),
        // By the PVC for which the provisioner started it.
        None => owners::is_provisioners_helper(object),
    };
    if object.is("", "Pod") && is_spoken_for {
        return job::is_only_under_way(object);
    }
    job::job_of(objects, object).is_some_and(|job| {
        let mut others = objects.in_namespace("batch", "Job", job.namespace());
        (job::is_scheduled(job) && job::is_only_under_way(object))
            || (job.is_true("Failed") && others.any(|other| job::makes_good(other, job)))
    })
}

fn waits_for_first_consumer(objects: &Index, claim: &Object) -> bool {
    let class = objects.find("storage.k8s.io", "StorageClass", "", claim.text("/spec/storageClassName"));
    let needs_it = |pod: &Object| {
        let mut volumes = pod.list("/spec/volumes").iter();
        volumes.any(|volume| volume["persistentVolumeClaim"]["claimName"] == claim.name())
            && !pod.terminating()
            && !job::job_of(objects, pod).is_some_and(job::is_scheduled)
    };
    class.is_some_and(|class| class["volumeBindingMode"] == "WaitForFirstConsumer")
        && claim.text("/status/phase") == "Pending"
        && claim.text("/spec/volumeName").is_empty()
        && !objects.in_namespace("", "Pod", claim.namespace()).any(needs_it)
}

/// An object that is being deleted, as it is reported once it has outstayed its time.
pub fn still_terminating(object: &Object) -> HealthFinding {
    let finalizers: Vec<_> = object.list("/metadata/finalizers").iter().filter_map(|name| name.as_str()).collect();
    let remaining = object.true_condition("NamespaceFinalizersRemaining");
    let message = match remaining.and_then(|condition| condition["message"].as_str()) {
        Some(remaining) => format!("was deleted and is still there: {remaining}"),
        None if finalizers.is_empty() => "was deleted and is still there".into(),
        None => format!("was deleted and is still there, held by the finalizer {}", finalizers.join(" and ")),
    };
    HealthFinding::failure(Class::StuckTerminating, Unhealthy::Progressing(message))
}
