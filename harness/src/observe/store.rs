//! The latest version of every object in a cluster, and a stream of the changes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};

use super::Resource;
use unkind_core::evidence::{Object, Problem, owners};

#[derive(Debug, Clone)]
pub struct ObjectChange {
    pub object: Object,
    pub deleted: bool,
    pub at: Instant,
}

pub type ObjectChanges = mpsc::UnboundedReceiver<ObjectChange>;

#[derive(Clone, Default)]
pub struct Store {
    state: Arc<Mutex<StoreState>>,
    changed: watch::Sender<()>,
}

#[derive(Default)]
struct StoreState {
    by_uid: HashMap<String, Object>,
    /// By group and kind.
    shelves: HashMap<(String, String), Shelf>,
    deleted_pods: Vec<Object>,
    unreadable: Vec<Problem>,
    subscribers: Vec<mpsc::UnboundedSender<ObjectChange>>,
}

struct Shelf {
    resource: Arc<Resource>,
    uids: HashSet<String>,
    /// The highest resource version that its watch has delivered.
    version: u64,
}

impl Store {
    pub fn get(&self, uid: &str) -> Option<Object> {
        self.state.lock().by_uid.get(uid).cloned()
    }

    pub fn all(&self) -> Vec<Object> {
        self.state.lock().by_uid.values().cloned().collect()
    }

    pub fn of_kind(&self, group: &str, kind: &str) -> Vec<Object> {
        let state = self.state.lock();
        let uids = state.shelves.get(&(group.into(), kind.into())).into_iter().flat_map(|shelf| &shelf.uids);
        uids.filter_map(|uid| state.by_uid.get(uid).cloned()).collect()
    }

    pub fn find(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Option<Object> {
        self.of_kind(group, kind).into_iter().find(|object| object.namespace() == namespace && object.name() == name)
    }

    pub fn resource_of(&self, object: &Object) -> Option<Arc<Resource>> {
        let state = self.state.lock();
        state.shelves.get(&(object.group().into(), object.kind().into())).map(|shelf| shelf.resource.clone())
    }

    /// The highest resource version that any watch has delivered.
    pub fn latest_version(&self) -> u64 {
        self.state.lock().shelves.values().map(|shelf| shelf.version).max().unwrap_or_default()
    }

    /// The object, its owner, that one's owner, and so on while they exist.
    pub fn lineage(&self, object: &Object) -> Vec<Object> {
        owners::lineage(object, |uid| self.get(uid))
    }

    /// All objects now, and every change from then on.
    pub fn subscribe(&self) -> (Vec<Object>, ObjectChanges) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let mut state = self.state.lock();
        state.subscribers.push(sender);
        (state.by_uid.values().cloned().collect(), receiver)
    }

    /// The pods that have gone since the last call. Their nodes may still be running them.
    pub fn take_deleted_pods(&self) -> Vec<Object> {
        std::mem::take(&mut self.state.lock().deleted_pods)
    }

    /// The custom types that the last sync could not read, and why. What the store holds of them may be stale.
    pub fn unreadable(&self) -> Vec<Problem> {
        self.state.lock().unreadable.clone()
    }

    pub(super) fn set_unreadable(&self, mut unreadable: Vec<Problem>) {
        unreadable.sort_by(|a, b| a.message.cmp(&b.message));
        self.state.lock().unreadable = unreadable;
    }

    /// Waits until `done`, asking again after each change. False when the time ran out first.
    pub async fn until(&self, limit: Duration, mut done: impl FnMut() -> bool) -> bool {
        let mut changed = self.changed.subscribe();
        let wait = async { while !done() && changed.changed().await.is_ok() {} };
        tokio::time::timeout(limit, wait).await.is_ok()
    }

    pub(super) fn open(&self, resource: &Arc<Resource>) {
        let empty = || Shelf { resource: resource.clone(), uids: HashSet::new(), version: 0 };
        self.state.lock().shelves.entry(resource.key()).or_insert_with(empty).resource = resource.clone();
    }

    /// A resource is no longer served, so its objects are gone.
    pub(super) fn close(&self, resource: &Resource) {
        self.replace(resource, Vec::new());
        self.state.lock().shelves.remove(&resource.key());
    }

    pub(super) fn put(&self, resource: &Resource, object: Object, deleted: bool) {
        self.state.lock().put(resource, object, deleted);
        self.changed.send_replace(());
    }

    /// Takes a full list, as when a watch starts or has lost its place.
    pub(super) fn replace(&self, resource: &Resource, objects: Vec<Object>) {
        let listed: HashSet<&str> = objects.iter().map(Object::uid).collect();
        let before = self.of_kind(&resource.api.group, &resource.api.kind);
        let mut state = self.state.lock();
        for gone in before.into_iter().filter(|object| !listed.contains(object.uid())) {
            state.put(resource, gone, true);
        }
        for object in objects {
            if state.by_uid.get(object.uid()) != Some(&object) {
                state.put(resource, object, false);
            }
        }
        drop(state);
        self.changed.send_replace(());
    }

    /// Whether the watch has delivered all that a list at version `at` showed: `listed`, by uid, with their versions.
    pub(super) fn has_caught_up(&self, resource: &Resource, at: u64, listed: &HashMap<String, u64>) -> bool {
        let state = self.state.lock();
        state.shelves.get(&resource.key()).is_none_or(|shelf| {
            let came_later = |uid| state.by_uid.get(uid).is_some_and(|object| version(object) > at);
            listed.values().all(|version| *version <= shelf.version)
                && shelf.uids.iter().all(|uid| listed.contains_key(uid) || came_later(uid))
        })
    }
}

impl StoreState {
    fn put(&mut self, resource: &Resource, object: Object, deleted: bool) {
        let Some(shelf) = self.shelves.get_mut(&resource.key()) else { return };
        shelf.version = shelf.version.max(version(&object));
        if deleted {
            shelf.uids.remove(object.uid());
            self.by_uid.remove(object.uid());
            self.deleted_pods.extend(object.is("", "Pod").then(|| object.clone()));
        } else {
            shelf.uids.insert(object.uid().into());
            self.by_uid.insert(object.uid().into(), object.clone());
        }
        let change = ObjectChange { object, deleted, at: Instant::now() };
        self.subscribers.retain(|subscriber| subscriber.send(change.clone()).is_ok());
    }
}

fn version(object: &Object) -> u64 {
    object.text("/metadata/resourceVersion").parse().unwrap_or_default()
}
