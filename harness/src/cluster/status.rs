//! Which statuses a reset puts back: those that the attempt changed, and not those that controllers keep up.
//!
//! A status that `setup`'s own operator has moved on must stay. Many operators act only on a change of the spec, and
//! would never move it on again.

use std::collections::{HashMap, HashSet};

use http::Method;
use parking_lot::Mutex;
use serde_json::Value;

use super::Inventory;
use unkind_core::evidence::Object;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Writer {
    /// A pod of `setup`, or of the cluster.
    Resident,
    /// One of the suite's commands, or a pod under test.
    Attempt,
}

/// Who has written to each status through the API proxy, by the end of its path. The attempt outranks a resident.
#[derive(Default)]
pub struct Writers(Mutex<HashMap<String, Writer>>);

impl Writers {
    pub fn note(&self, method: &Method, path: &str, writer: Writer) {
        let Some(path) = path.strip_suffix("/status").filter(|_| !method.is_safe()) else { return };
        // Less `/api/v1` or `/apis/GROUP/VERSION`: one object has a path for each version.
        let key: Vec<_> = path.split('/').skip(if path.starts_with("/apis/") { 4 } else { 3 }).collect();
        self.0.lock().entry(key.join("/")).and_modify(|known| *known = writer.max(*known)).or_insert(writer);
    }

    pub fn of(&self, object: &Object, plural: &str) -> Option<Writer> {
        let key = match (object.namespace(), object.name()) {
            ("", name) => format!("{plural}/{name}"),
            (namespace, name) => format!("namespaces/{namespace}/{plural}/{name}"),
        };
        self.0.lock().get(&key).copied()
    }

    pub fn forget(&self) {
        self.0.lock().clear();
    }
}

/// Each object whose status is to be put back, as it was recorded and as it is now.
pub fn to_restore<'a>(
    inventory: &'a Inventory,
    now: &'a [Object],
    writer: impl Fn(&Object) -> Option<Writer>,
) -> Vec<(&'a Object, &'a Object)> {
    let crds = inventory.objects().filter(|object| object.is("apiextensions.k8s.io", "CustomResourceDefinition"));
    let custom: HashSet<_> = crds.map(|crd| (crd.text("/spec/group"), crd.text("/spec/names/kind"))).collect();
    let is_attempts = |was: &Object, is: &Object| {
        let is_custom = custom.contains(&(is.group(), is.kind()));
        match writer(is) {
            Some(Writer::Attempt) => true,
            Some(Writer::Resident) => is_custom && (was.uid(), generation(was)) != (is.uid(), generation(is)),
            // Kubernetes' own controllers do not go through the proxy.
            None => is_custom,
        }
    };
    let pairs = now.iter().filter_map(|is| Some((inventory.counterpart(is)?, is)));
    pairs.filter(|(was, is)| is_attempts(was, is) && recorded(was, is) != is["status"]).collect()
}

/// The recorded status, speaking of the object's present generation where it spoke of the recorded one.
pub fn recorded(was: &Object, is: &Object) -> Value {
    let mut status = was["status"].clone();
    renumber(&mut status, generation(was), generation(is));
    status
}

fn generation(object: &Object) -> &Value {
    &object["metadata"]["generation"]
}

fn renumber(part: &mut Value, from: &Value, to: &Value) {
    match part {
        Value::Array(items) => items.iter_mut().for_each(|item| renumber(item, from, to)),
        Value::Object(fields) => {
            for (name, value) in fields {
                if name == "observedGeneration" && value == from {
                    *value = to.clone();
                }
                renumber(value, from, to);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn object(api_version: &str, kind: &str, generation: u32, stage: &str) -> Object {
        let metadata = json!({"namespace": "shop", "name": "a", "uid": kind, "generation": generation});
        let status = json!({"conditions": [{"observedGeneration": generation}], "stage": stage});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "status": status}).into()
    }

    #[test]
    fn a_status_is_put_back_unless_a_controller_that_stays_moved_it_on_by_itself() {
        let spec = json!({"group": "example.test", "names": {"kind": "Widget"}});
        let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec});
        let widget = |generation, stage| object("example.test/v1", "Widget", generation, stage);
        let job = |generation, stage| object("batch/v1", "Job", generation, stage);
        let mut inventory = Inventory::default();
        inventory.set_objects(vec![crd.into(), widget(1, "old"), job(1, "old")]);
        for (is, writer, restored) in [
            (job(1, "new"), Some(Writer::Attempt), 1),
            (job(3, "new"), None, 0),
            (widget(1, "new"), Some(Writer::Attempt), 1),
            (widget(1, "new"), None, 1),
            (widget(1, "new"), Some(Writer::Resident), 0),
            (widget(3, "new"), Some(Writer::Resident), 1),
            (widget(3, "old"), Some(Writer::Resident), 0),
        ] {
            assert_eq!(
                to_restore(&inventory, std::slice::from_ref(&is), |_| writer).len(),
                restored,
                "{is:?} {writer:?}"
            );
        }
    }

    #[test]
    fn a_write_by_the_attempt_is_remembered_under_any_version_and_past_later_ones() {
        let (writers, widget) = (Writers::default(), object("example.test/v1", "Widget", 1, ""));
        let path = "/apis/example.test/v2/namespaces/shop/widgets/a/status";
        writers.note(&Method::GET, path, Writer::Attempt);
        assert_eq!(writers.of(&widget, "widgets"), None);
        writers.note(&Method::PATCH, path, Writer::Attempt);
        writers.note(&Method::PUT, path, Writer::Resident);
        assert_eq!(writers.of(&widget, "widgets"), Some(Writer::Attempt));
    }
}
