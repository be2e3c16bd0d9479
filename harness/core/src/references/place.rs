//! A part of an object that knows its own path, and the references that start there.

use serde_json::Value;

use super::{Reference, ReferenceTarget, ReferencedPart};
use crate::evidence::index::{items, text};
use crate::evidence::{Object, ObjectRef};

#[derive(Clone)]
pub struct FieldPlace<'a> {
    pub value: &'a Value,
    pub path: String,
    /// That of the object, in which its names are looked up.
    pub namespace: &'a str,
}

impl<'a> FieldPlace<'a> {
    pub fn top_of(object: &'a Object) -> Self {
        Self { value: object, path: String::new(), namespace: object.namespace() }
    }

    /// All that is at a path such as `spec.rules[].http`, where `[]` stands for each item of a list.
    pub fn at(&self, path: &str) -> Vec<Self> {
        let mut places = vec![self.clone()];
        for step in path.split('.').filter(|step| !step.is_empty()) {
            places = match step.strip_suffix("[]") {
                Some(list) => places.iter().flat_map(|place| place.field(list).items()).collect(),
                None => places.iter().map(|place| place.field(step)).collect(),
            };
            places.retain(|place| !place.value.is_null());
        }
        places
    }

    fn field(&self, name: &str) -> Self {
        let path = if self.path.is_empty() { name.into() } else { format!("{}.{name}", self.path) };
        Self { value: &self.value[name], path, namespace: self.namespace }
    }

    fn items(self) -> impl Iterator<Item = Self> {
        let item = move |(index, value)| Self { value, path: format!("{}[{index}]", self.path), ..self };
        items(self.value).iter().enumerate().map(item)
    }

    /// The text of a field, or `otherwise` if it has none.
    pub fn text_or(&self, field: &str, otherwise: &'a str) -> &'a str {
        Some(text(&self.value[field])).filter(|text| !text.is_empty()).unwrap_or(otherwise)
    }

    /// The same place, for a name in another namespace. The empty one is the cluster's scope.
    pub fn looking_in(&self, namespace: &'a str) -> Self {
        Self { namespace, ..self.clone() }
    }

    /// `None` if the name is empty.
    pub fn naming(&self, group: &str, kind: &str, name: &Value, part: Option<ReferencedPart>) -> Option<Reference> {
        let name = name.as_str().filter(|name| !name.is_empty())?;
        let object = ObjectRef { kind: kind.into(), namespace: self.namespace.into(), name: name.into() };
        Some(self.reference(ReferenceTarget::Named { group: group.into(), object, part }))
    }

    pub fn reference(&self, target: ReferenceTarget) -> Reference {
        Reference { field: self.path.clone(), target, stops_pods: false }
    }
}
