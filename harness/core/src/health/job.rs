//! Which Jobs count: a scheduled run comes and goes, and a failure may have been made good.

use serde_json::Value;

use super::index::{Index, text};
use super::status;
use crate::evidence::Object;

/// The Job that this is, or whose pod it is.
pub fn job_of<'a>(objects: &'a Index, object: &'a Object) -> Option<&'a Object> {
    objects.lineage(object).take(2).find(|owner| owner.is("batch", "Job"))
}

/// Whether a CronJob's schedule started it. `kubectl create job --from` also names the CronJob as the owner.
pub fn is_scheduled(job: &Object) -> bool {
    job.list("/metadata/ownerReferences").iter().any(|owner| owner["kind"] == "CronJob")
        && job["metadata"]["annotations"]["cronjob.kubernetes.io/instantiate"] != "manual"
}

/// Whether an unready Job or pod shows nothing worse than being on its way.
pub fn is_only_under_way(object: &Object) -> bool {
    let is_held_up = |container: &Value| {
        let waiting = text(&container["state"]["waiting"]["reason"]);
        !["", "ContainerCreating", "PodInitializing"].contains(&waiting)
    };
    let unschedulable = object.condition("PodScheduled").is_some_and(|condition| condition["status"] == "False");
    !status::has_ended(object) && !unschedulable && !object.container_statuses().any(is_held_up)
}

/// Whether `other` is a later try at the same work, and completed.
pub fn makes_good(other: &Object, failed: &Object) -> bool {
    let same = |pointer| !failed.text(pointer).is_empty() && other.text(pointer) == failed.text(pointer);
    let same_owner = failed.owner_uid().is_some() && other.owner_uid() == failed.owner_uid();
    let created = "/metadata/creationTimestamp";
    other.namespace() == failed.namespace()
        && (same("/metadata/name") || same("/metadata/generateName") || same_owner)
        && other.text(created) > failed.text(created)
        && other.is_true("Complete")
}
