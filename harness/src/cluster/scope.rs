//! Telling the software under test from the cluster and from what `setup` installed.

use std::sync::Arc;

use parking_lot::RwLock;

use super::Inventory;
use crate::observe::Store;
use unkind_core::evidence::{Object, ObjectRef};

#[derive(Clone)]
pub struct Scope {
    pub store: Store,
    inventory: Arc<RwLock<Arc<Inventory>>>,
}

impl Scope {
    pub(super) fn new(store: Store) -> Self {
        Self { store, inventory: Arc::default() }
    }

    pub fn inventory(&self) -> Arc<Inventory> {
        self.inventory.read().clone()
    }

    pub fn set_inventory(&self, inventory: Inventory) {
        *self.inventory.write() = Arc::new(inventory);
    }

    /// Whether the steps created or changed it, themselves or through a controller. Health covers these.
    pub fn is_touched(&self, object: &Object) -> bool {
        let inventory = self.inventory();
        if inventory.has_unchanged(object) || is_mirror(object) {
            return false;
        }
        let root = self.root(object);
        !(root.is("batch", "CronJob") && inventory.has_unchanged(&root))
    }

    /// Whether it belongs to something that the steps created or changed. Only these can be hit by a fault.
    pub fn is_under_test(&self, object: &Object) -> bool {
        let provisioners_helper = object.namespace() == STORAGE_NAMESPACE;
        !is_mirror(object) && !provisioners_helper && !self.inventory().has_unchanged(&self.root(object))
    }

    /// The workload that a pod belongs to: its Deployment or Job, say, but not the custom resource above that.
    pub fn workload(&self, pod: &Object) -> ObjectRef {
        let lineage = self.store.lineage(pod);
        // From the references, since an owner's own watch may be a moment behind its pod's.
        let owners = lineage.iter().flat_map(|object| object.list("/metadata/ownerReferences"));
        let mut workloads =
            owners.filter(|owner| owner["apiVersion"] == "apps/v1" || owner["apiVersion"] == "batch/v1");
        let Some(owner) = workloads.next_back() else { return pod.reference() };
        let [kind, name] = ["kind", "name"].map(|field| owner[field].as_str().unwrap_or_default().into());
        ObjectRef { kind, name, ..pod.reference() }
    }

    pub fn pods_under_test(&self) -> Vec<Object> {
        self.store.of_kind("", "Pod").into_iter().filter(|pod| self.is_under_test(pod)).collect()
    }

    pub fn root(&self, object: &Object) -> Object {
        self.store.lineage(object).pop().unwrap_or_else(|| object.clone())
    }
}

const STORAGE_NAMESPACE: &str = "local-path-storage";

/// Whether kind installed this workload.
pub(super) fn is_kinds_own(workload: &Object) -> bool {
    matches!((workload.namespace(), workload.name()), ("kube-system", "coredns") | (STORAGE_NAMESPACE, _))
}

/// The API's copy of a static pod of the control plane.
fn is_mirror(object: &Object) -> bool {
    object["metadata"]["annotations"]["kubernetes.io/config.mirror"].is_string()
}
