//! What a failed upgrade had already changed. A half-applied release is worse than a refused one.

use crate::diagnose::{Change, ChangeKind};
use crate::evidence::{Evidence, Observed, StepRecord};

/// Kubernetes writes these by itself.
const BOOKKEEPING: [&str; 6] = ["Endpoints", "EndpointSlice", "IPAddress", "Lease", "Node", "PersistentVolume"];

/// Nothing for a first install, which had nothing to leave half changed.
pub fn of_upgrade(evidence: &Evidence, step: &StepRecord) -> Vec<Change> {
    let applied = || evidence.objects.iter().filter(|observed| is_applied(observed));
    let mut changes: Vec<Change> = applied()
        .filter_map(|observed| Some(Change { object: observed.object.reference(), change: during(step, observed)? }))
        .collect();
    let was_installed = applied().any(|observed| observed.created_at.is_none_or(|at| at < step.started_at));
    if !was_installed {
        changes.clear();
    }
    changes.sort_by(|a, b| (a.change, &a.object).cmp(&(b.change, &b.object)));
    changes
}

/// Whether an installer wrote it, as part of the release and not as a record or a hook.
fn is_applied(observed: &Observed) -> bool {
    let object = &observed.object;
    let is_helms =
        object.text("/type") == "helm.sh/release.v1" || !object.text("/metadata/annotations/helm.sh~1hook").is_empty();
    let comes_with_namespace =
        matches!((object.kind(), object.name()), ("ServiceAccount", "default") | ("ConfigMap", "kube-root-ca.crt"));
    observed.touched
        && object.owner_uid().is_none()
        && !is_helms
        && !comes_with_namespace
        && !BOOKKEEPING.contains(&object.kind())
}

fn during(step: &StepRecord, observed: &Observed) -> Option<ChangeKind> {
    let in_step = |at: Option<f64>| at.is_some_and(|at| at >= step.started_at);
    match (in_step(observed.created_at), observed.deleted_at) {
        (true, None) => Some(ChangeKind::Created),
        (false, None) => {
            (in_step(observed.changed_at) && !in_step(observed.undid_change_at)).then_some(ChangeKind::Updated)
        }
        (false, deleted_at) => in_step(deleted_at).then_some(ChangeKind::Deleted),
        (true, Some(_)) => None,
    }
}
