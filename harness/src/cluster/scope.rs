//! Telling the software under test from the cluster and from what `setup` installed.

use std::sync::Arc;

use parking_lot::RwLock;

use super::Inventory;
use crate::observe::Store;
use unkind_core::evidence::{Object, ObjectRef, owners};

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

    /// Whether it is new, or differs from what `setup` left, its status aside.
    pub fn is_edited(&self, object: &Object) -> bool {
        !self.inventory().has_unchanged(object)
    }

    pub fn is_touched(&self, object: &Object) -> bool {
        owners::is_touched(&self.store.lineage(object), |link| self.is_edited(link))
    }

    pub fn is_under_test(&self, object: &Object) -> bool {
        owners::is_under_test(&self.store.lineage(object), |link| self.is_edited(link))
    }

    pub fn workload(&self, pod: &Object) -> ObjectRef {
        owners::workload(&self.store.lineage(pod))
    }

    pub fn pods_under_test(&self) -> Vec<Object> {
        self.store.of_kind("", "Pod").into_iter().filter(|pod| self.is_under_test(pod)).collect()
    }

    pub fn root(&self, object: &Object) -> Object {
        self.store.lineage(object).pop().unwrap_or_else(|| object.clone())
    }
}
