//! Any Kubernetes object, and its name.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// An object as the API server gave it, with `apiVersion` and `kind`. Cheap to clone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Object(Arc<Value>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectRef {
    pub kind: String,
    /// Empty at cluster scope.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub name: String,
}

impl Object {
    /// The string at a JSON pointer; empty when there is none.
    pub fn text(&self, pointer: &str) -> &str {
        self.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    /// The array at a JSON pointer; empty when there is none.
    pub fn list(&self, pointer: &str) -> &[Value] {
        self.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn number(&self, pointer: &str) -> Option<i64> {
        self.pointer(pointer).and_then(Value::as_i64)
    }

    /// How many pods a workload asks for. Kubernetes takes 1 where it does not say.
    pub fn replicas(&self) -> i64 {
        self.number("/spec/replicas").unwrap_or(1)
    }

    pub fn kind(&self) -> &str {
        self["kind"].as_str().unwrap_or_default()
    }

    /// Empty for the core group.
    pub fn group(&self) -> &str {
        let version = self["apiVersion"].as_str().unwrap_or_default();
        version.split_once('/').map_or("", |(group, _)| group)
    }

    /// Custom resources reuse the built-in kinds' names, so the group counts.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.group() == group
    }

    pub fn name(&self) -> &str {
        self["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self["metadata"]["namespace"].as_str().unwrap_or_default()
    }

    pub fn uid(&self) -> &str {
        self["metadata"]["uid"].as_str().unwrap_or_default()
    }

    pub fn terminating(&self) -> bool {
        !self["metadata"]["deletionTimestamp"].is_null()
    }

    /// Of a Lease. Leader elections name the holder by its host name, with or without a suffix.
    pub fn is_held_by(&self, pod: &str) -> bool {
        self.text("/spec/holderIdentity").split('_').any(|part| part == pod)
    }

    /// The uid of its controller, or else of its first owner.
    pub fn owner_uid(&self) -> Option<&str> {
        let owners = self.list("/metadata/ownerReferences");
        owners.iter().find(|owner| owner["controller"] == true).or(owners.first())?["uid"].as_str()
    }

    pub fn condition(&self, r#type: &str) -> Option<&Value> {
        self.list("/status/conditions").iter().find(|condition| condition["type"] == r#type)
    }

    /// That condition, if its status is `True`.
    pub fn true_condition(&self, r#type: &str) -> Option<&Value> {
        self.condition(r#type).filter(|condition| condition["status"] == "True")
    }

    pub fn is_true(&self, r#type: &str) -> bool {
        self.true_condition(r#type).is_some()
    }

    /// A pod's container statuses, init containers first.
    pub fn container_statuses(&self) -> impl Iterator<Item = &Value> {
        self.list("/status/initContainerStatuses").iter().chain(self.list("/status/containerStatuses"))
    }

    /// A pod's containers, init containers first.
    pub fn containers(&self) -> impl Iterator<Item = &Value> {
        self.list("/spec/initContainers").iter().chain(self.list("/spec/containers"))
    }

    /// Whether the two are the same but for their metadata and status.
    pub fn has_content_of(&self, other: &Object) -> bool {
        let fields = [self, other].into_iter().filter_map(|object| object.as_object()).flat_map(|fields| fields.keys());
        fields
            .filter(|field| !["metadata", "status"].contains(&field.as_str()))
            .all(|field| self[field] == other[field])
    }

    pub fn reference(&self) -> ObjectRef {
        ObjectRef { kind: self.kind().into(), namespace: self.namespace().into(), name: self.name().into() }
    }
}

impl From<Value> for Object {
    fn from(value: Value) -> Self {
        Self(Arc::new(value))
    }
}

impl Deref for Object {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl ObjectRef {
    /// `pod/ledger/api-0`, or `node/worker`: the form that suites use.
    pub fn path(&self) -> String {
        match self.namespace.as_str() {
            "" => format!("{}/{}", self.kind.to_lowercase(), self.name),
            namespace => format!("{}/{namespace}/{}", self.kind.to_lowercase(), self.name),
        }
    }
}

/// `Service ledger/api`
impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}
