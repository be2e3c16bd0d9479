//! The objects of a cluster at one moment, for the rules that look from one object to another.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::{Object, owners};

#[derive(Default)]
pub struct Index {
    /// By `group/kind/namespace/name`, so that a kind, and a kind in a namespace, are ranges.
    by_name: BTreeMap<String, Object>,
    by_uid: HashMap<String, Object>,
}

impl Index {
    pub fn put(&mut self, object: &Object) {
        self.by_name.insert(key(object), object.clone());
        self.by_uid.insert(object.uid().into(), object.clone());
    }

    pub fn remove(&mut self, object: &Object) {
        self.by_uid.remove(object.uid());
        if self.by_name.get(&key(object)).is_some_and(|known| known.uid() == object.uid()) {
            self.by_name.remove(&key(object));
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Object> {
        self.by_name.values()
    }

    pub fn by_uid(&self, uid: &str) -> Option<&Object> {
        self.by_uid.get(uid)
    }

    pub fn find(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Option<&Object> {
        self.by_name.get(&[group, kind, namespace, name].join("/"))
    }

    pub fn of_kind(&self, group: &str, kind: &str) -> impl Iterator<Item = &Object> + use<'_> {
        self.under(format!("{group}/{kind}/"))
    }

    pub fn in_namespace(&self, group: &str, kind: &str, namespace: &str) -> impl Iterator<Item = &Object> + use<'_> {
        self.under(format!("{group}/{kind}/{namespace}/"))
    }

    fn under(&self, prefix: String) -> impl Iterator<Item = &Object> {
        let from = self.by_name.range(prefix.clone()..);
        from.take_while(move |(key, _)| key.starts_with(&prefix)).map(|(_, object)| object)
    }

    /// The object, its owner, and so on while they exist.
    pub fn lineage<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = &'a Object> {
        owners::chain(object, |uid| self.by_uid(uid))
    }

    /// The Deployment, Job or the like that a pod belongs to, or else the pod.
    pub fn workload<'a>(&'a self, pod: &'a Object) -> &'a Object {
        self.lineage(pod).filter(|owner| owners::is_of_a_workload(owner)).last().unwrap_or(pod)
    }

    pub fn crd_of(&self, object: &Object) -> Option<&Object> {
        if !object.group().contains('.') {
            return None;
        }
        let defines =
            |crd: &&Object| crd["spec"]["group"] == object.group() && crd["spec"]["names"]["kind"] == object.kind();
        self.of_kind("apiextensions.k8s.io", "CustomResourceDefinition").find(defines)
    }
}

impl<'a> FromIterator<&'a Object> for Index {
    fn from_iter<I: IntoIterator<Item = &'a Object>>(all: I) -> Self {
        let mut objects = Self::default();
        all.into_iter().for_each(|object| objects.put(object));
        objects
    }
}

fn key(object: &Object) -> String {
    [object.group(), object.kind(), object.namespace(), object.name()].join("/")
}

/// The items of an array; none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string's text; empty for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
