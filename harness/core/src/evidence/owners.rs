//! What an object's owners say about it. A `lineage` is the object, its owner, that one's owner, and so on.

use std::borrow::Borrow;

use serde_json::Value;

use super::{Object, ObjectRef};

/// Deeper than any real chain of owners; it ends a cycle.
const MOST_OWNERS: usize = 16;
const STORAGE_NAMESPACE: &str = "local-path-storage";

/// The lineage, one object at a time, for as long as `by_uid` knows the owner.
pub fn chain<O: Borrow<Object>>(object: O, by_uid: impl Fn(&str) -> Option<O>) -> impl Iterator<Item = O> {
    std::iter::successors(Some(object), move |child| by_uid(child.borrow().owner_uid()?)).take(MOST_OWNERS)
}

pub fn lineage(object: &Object, by_uid: impl Fn(&str) -> Option<Object>) -> Vec<Object> {
    chain(object.clone(), by_uid).collect()
}

/// Whether an object, or a reference to an owner, is one of Kubernetes' own workloads.
pub(super) fn is_of_a_workload(object: &Value) -> bool {
    object["apiVersion"] == "apps/v1" || object["apiVersion"] == "batch/v1"
}

/// The workload that a pod belongs to: its Deployment or Job, say, but not the custom resource above that.
pub fn workload(lineage: &[Object]) -> ObjectRef {
    let pod = lineage[0].reference();
    // From the references, since an owner's own watch may be a moment behind its pod's.
    let owners = lineage.iter().flat_map(|object| object.list("/metadata/ownerReferences"));
    let mut workloads = owners.filter(|owner| is_of_a_workload(owner));
    let Some(owner) = workloads.next_back() else { return pod };
    let [kind, name] = ["kind", "name"].map(|field| owner[field].as_str().unwrap_or_default().into());
    ObjectRef { kind, name, ..pod }
}

/// Whether the steps created or changed it, themselves or through a controller. Health covers these.
pub fn is_touched(lineage: &[Object], is_edited: impl Fn(&Object) -> bool) -> bool {
    let (object, root) = (&lineage[0], &lineage[lineage.len() - 1]);
    let runs_on_an_earlier_schedule = root.is("batch", "CronJob") && !is_edited(root);
    is_edited(object) && !is_mirror(object) && !runs_on_an_earlier_schedule
}

/// Whether it belongs to something that the steps created or changed. Only these can be hit by a fault.
pub fn is_under_test(lineage: &[Object], is_edited: impl Fn(&Object) -> bool) -> bool {
    let (object, root) = (&lineage[0], &lineage[lineage.len() - 1]);
    let provisioners_helper = object.namespace() == STORAGE_NAMESPACE;
    !is_mirror(object) && !provisioners_helper && is_edited(root)
}

/// A pod by which local-path-provisioner makes or removes a volume's folder. It gives it no owner, and names it
/// `helper-pod-create-VOLUME` or `helper-pod-delete-VOLUME`, in its own namespace.
pub fn is_provisioners_helper(object: &Object) -> bool {
    let is_named_so = ["-create-pvc-", "-delete-pvc-"].iter().any(|middle| object.name().contains(middle));
    object.is("", "Pod") && object.owner_uid().is_none() && (is_named_so || object.namespace() == STORAGE_NAMESPACE)
}

/// Whether kind installed this workload: DNS, or the storage provisioner.
pub fn is_kinds_own(workload: &Object) -> bool {
    matches!((workload.namespace(), workload.name()), ("kube-system", "coredns") | (STORAGE_NAMESPACE, _))
}

/// Whether it cannot be ready until the cluster has a pod network.
pub fn needs_pod_network(object: &Object) -> bool {
    object.is("", "Node") || (object.is("apps", "Deployment") && is_kinds_own(object))
}

/// The API's copy of a static pod of the control plane.
pub fn is_mirror(object: &Object) -> bool {
    object["metadata"]["annotations"]["kubernetes.io/config.mirror"].is_string()
}
