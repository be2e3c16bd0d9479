//! The cluster as `setup` left it, and how a cluster differs from that. No I/O.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use unkind_core::evidence::Object;

/// Annotations that controllers count up, and that no reset can or need turn back.
const COUNTERS: [&str; 2] = ["deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Inventory {
    /// By [`identity`].
    objects: HashMap<String, Object>,
    /// What `scripts/sweep.sh` printed on each node.
    pub(super) nodes: BTreeMap<String, String>,
    /// Each node's image references.
    pub(super) images: BTreeMap<String, String>,
    /// Whether `setup` itself left a type that cannot be listed.
    #[serde(default)]
    pub(super) had_unreadable: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Difference {
    Extra(Object),
    Changed { was: Object, is: Object },
    Missing(Object),
}

impl Inventory {
    pub(super) fn set_objects(&mut self, objects: Vec<Object>) {
        self.objects = objects.into_iter().map(|object| (identity(&object), object)).collect();
    }

    /// The recorded object of the same kind and name.
    pub fn counterpart(&self, object: &Object) -> Option<&Object> {
        self.objects.get(&identity(object))
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    /// Whether any node held an image of this full name.
    pub fn has_image(&self, name: &str) -> bool {
        self.images.values().any(|references| references.lines().any(|reference| reference == name))
    }

    /// Whether this very object was recorded, and nobody but its controller has changed it since.
    pub fn has_unchanged(&self, object: &Object) -> bool {
        let recorded = self.counterpart(object).is_some_and(|was| was.uid() == object.uid() && is_same(was, object));
        recorded || self.is_heartbeat(object)
    }

    /// A recorded node's Lease counts as recorded too: its kubelet may make it 10 s after the node is ready.
    /// If each reset deleted it, the node would be taken for dead.
    fn is_heartbeat(&self, object: &Object) -> bool {
        let is_lease = object.is("coordination.k8s.io", "Lease") && object.namespace() == "kube-node-lease";
        is_lease && self.objects.contains_key(&["", "Node", "", object.name()].join("/"))
    }

    /// `root` gives an object's topmost owner, or the object itself.
    pub fn differences(&self, now: &[Object], root: impl Fn(&Object) -> Object) -> Vec<Difference> {
        let mut unseen: HashMap<&str, &Object> = self.objects.iter().map(|(key, was)| (key.as_str(), was)).collect();
        let mut differences = Vec::new();
        for is in now {
            let replaceable =
                || is_replaceable(is) && self.counterpart(&root(is)).is_some_and(|was| was.uid() != is.uid());
            match unseen.remove(identity(is).as_str()) {
                // What is being deleted cannot be kept: it has to go, and then be made again.
                Some(was) if is.terminating() && !was.terminating() => differences.push(Difference::Extra(is.clone())),
                Some(was) if was.uid() != is.uid() && is_replaceable(is) => {}
                Some(was) if is_same(was, is) => {}
                Some(_) if is_replaceable(is) => differences.push(Difference::Extra(is.clone())),
                Some(was) => differences.push(Difference::Changed { was: was.clone(), is: is.clone() }),
                None if replaceable() && root(is).uid() != is.uid() && !is.terminating() => {}
                None if self.is_heartbeat(is) => {}
                None => differences.push(Difference::Extra(is.clone())),
            }
        }
        let missed = |was: &&Object| !(is_replaceable(was) || is_bookkeeping(was) || expires(was) || was.terminating());
        differences.extend(unseen.into_values().filter(missed).map(|was| Difference::Missing(was.clone())));
        differences
    }
}

impl Difference {
    /// The object as it is now, or else as it was.
    pub fn object(&self) -> &Object {
        let (Self::Extra(object) | Self::Changed { is: object, .. } | Self::Missing(object)) = self;
        object
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let how = match self {
            Self::Extra(_) => "is still there",
            Self::Changed { .. } => "is changed",
            Self::Missing(_) => "is gone",
        };
        write!(f, "{} {how}", self.object().reference())
    }
}

fn identity(object: &Object) -> String {
    [object.group(), object.kind(), object.namespace(), object.name()].join("/")
}

fn is_same(was: &Object, is: &Object) -> bool {
    let version = "/metadata/resourceVersion";
    was.text(version) == is.text(version) || is_bookkeeping(is) || essence(was) == essence(is)
}

/// What a user can set: all but the status and the server's own metadata.
fn essence(object: &Object) -> Value {
    let mut essence = Value::clone(object);
    if let Some(fields) = essence.as_object_mut() {
        fields.retain(|field, _| field != "status" && field != "apiVersion");
    }
    if let Some(metadata) = essence["metadata"].as_object_mut() {
        metadata
            .retain(|field, _| ["labels", "annotations", "finalizers", "ownerReferences"].contains(&field.as_str()));
    }
    if let Some(annotations) = essence["metadata"]["annotations"].as_object_mut() {
        annotations.retain(|name, _| !COUNTERS.contains(&name.as_str()));
    }
    essence
}

/// Made by a controller that makes another, under any name, when this one goes.
fn is_replaceable(object: &Object) -> bool {
    let owner = object.list("/metadata/ownerReferences").iter().find(|owner| owner["controller"] == true);
    owner.is_some_and(|owner| match (object.group(), object.kind()) {
        ("", "Pod") | ("discovery.k8s.io", "EndpointSlice") => true,
        ("batch", "Job") => owner["kind"] == "CronJob",
        _ => false,
    })
}

/// Rewritten by the cluster as it runs. A new one is a difference; a changed or missing one is not.
fn is_bookkeeping(object: &Object) -> bool {
    let metadata = &object["metadata"];
    match (object.group(), object.kind()) {
        ("", "Event") | ("coordination.k8s.io", "Lease") | ("certificates.k8s.io", "CertificateSigningRequest") => true,
        ("networking.k8s.io", "IPAddress") => true,
        ("apps", "ReplicaSet" | "ControllerRevision") | ("discovery.k8s.io", "EndpointSlice") => {
            object.owner_uid().is_some()
        }
        ("", "Endpoints") => {
            metadata["labels"]["endpoints.kubernetes.io/managed-by"].is_string()
                || metadata["annotations"]["endpoints.kubernetes.io/last-change-trigger-time"].is_string()
                || object.list("/subsets").is_empty()
        }
        _ => false,
    }
}

/// Removed by the cluster after a time.
fn expires(object: &Object) -> bool {
    object["spec"]["ttlSecondsAfterFinished"].is_number() || object["type"] == "bootstrap.kubernetes.io/token"
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn object(kind: &str, name: &str, version: u32, rest: Value) -> Object {
        let mut object = rest;
        object["kind"] = kind.into();
        object["apiVersion"] = if kind == "Deployment" { "apps/v1" } else { "v1" }.into();
        object["metadata"]["name"] = name.into();
        object["metadata"]["uid"] = name.into();
        object["metadata"]["resourceVersion"] = version.to_string().into();
        object.into()
    }

    fn pod(name: &str, owner: &str) -> Object {
        object("Pod", name, 1, json!({"metadata": {"ownerReferences": [{"uid": owner, "controller": true}]}}))
    }

    fn differences(before: &[Object], now: &[Object]) -> Vec<String> {
        let mut inventory = Inventory::default();
        inventory.set_objects(before.to_vec());
        let root =
            |child: &Object| now.iter().find(|object| Some(object.uid()) == child.owner_uid()).unwrap_or(child).clone();
        inventory.differences(now, root).iter().map(Difference::to_string).collect()
    }

    #[test]
    fn new_edited_and_deleted_objects_differ() {
        let map = |name, version, value| object("ConfigMap", name, version, json!({"data": {"k": value}}));
        let found = differences(&[map("a", 1, "x"), map("b", 1, "x")], &[map("a", 2, "y"), map("c", 3, "x")]);
        assert_eq!(found, ["ConfigMap a is changed", "ConfigMap c is still there", "ConfigMap b is gone"]);
    }

    #[test]
    fn a_new_status_or_revision_is_no_difference() {
        let deployment = |version: u32| {
            let annotations = json!({COUNTERS[0]: version.to_string()});
            object("Deployment", "d", version, json!({"metadata": {"annotations": annotations}, "status": version}))
        };
        assert_eq!(differences(&[deployment(1)], &[deployment(2)]), [""; 0]);
    }

    #[test]
    fn a_nodes_late_lease_stays_but_other_new_leases_go() {
        let node = object("Node", "worker", 1, json!({}));
        let lease = |namespace, name| {
            let metadata = json!({"namespace": namespace, "name": name, "uid": format!("{namespace}/{name}")});
            Object::from(json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata}))
        };
        let now = [node, lease("kube-node-lease", "worker"), lease("kube-node-lease", "x"), lease("app", "worker")];
        let found = differences(&now[..1], &now);
        assert_eq!(found, ["Lease kube-node-lease/x is still there", "Lease app/worker is still there"]);
    }

    #[test]
    fn a_recorded_workload_may_replace_its_pods_but_an_orphan_must_go() {
        let owner = object("Deployment", "d", 1, json!({}));
        let found = differences(&[owner.clone(), pod("old", "d")], &[owner, pod("new", "d"), pod("orphan", "gone")]);
        assert_eq!(found, ["Pod orphan is still there"]);
    }
}
