//! Names and selectors that lead nowhere, among live objects or rendered ones.
//!
//! ```text
//! naming    what each kind of object names or selects; pod, the same for a pod or its template
//! resolve   whether that is among the objects
//! provided  what is not among them, and still no mistake
//! release   what else rendered objects cannot show
//! ```

mod naming;
mod place;
mod pod;
mod provided;
mod release;
mod resolve;
mod selector;
#[cfg(test)]
mod tests;

use std::fmt;

pub use naming::of;
pub use pod::PodTemplate;
pub use release::in_release;
pub use resolve::{dangling, has_key};
pub use selector::Selector;

use crate::evidence::ObjectRef;

/// One place where an object names or selects others. Those marked `optional` are none.
#[derive(Debug, Clone, PartialEq)]
pub struct Reference {
    /// Such as `spec.template.spec.volumes[0].secret`.
    pub field: String,
    pub target: ReferenceTarget,
    /// Whether no pod can start without the target.
    pub stops_pods: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ReferenceTarget {
    Named {
        group: String,
        object: ObjectRef,
        part: Option<ReferencedPart>,
    },
    /// At least one of these, which has the named port if one is given.
    Selected {
        kind: Selectable,
        /// `None` for all.
        namespaces: Option<Vec<String>>,
        selector: Selector,
        port: Option<String>,
    },
    /// A probe's port, by a name that its own container does not declare.
    UndeclaredPort(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum ReferencedPart {
    /// Of a ConfigMap or a Secret.
    Key(String),
    /// Of a Service: a name, or a number.
    Port(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Selectable {
    Pods,
    Services,
}

/// A reference that leads nowhere. It displays as words that read on from the name of `from`.
#[derive(Debug, Clone, PartialEq)]
pub struct Dangling {
    pub from: ObjectRef,
    pub reference: Reference,
    pub missing: Missing,
    /// What was probably meant: the missing object's name in another namespace, or under a like kind.
    pub near: Option<ObjectRef>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Missing {
    Object(ObjectRef),
    Key {
        of: ObjectRef,
        key: String,
    },
    ServicePort {
        service: ObjectRef,
        port: String,
    },
    Pods(Selector),
    Services(Selector),
    /// No pod or container that is meant has a port of this name.
    PodPort(String),
    /// No Service that is selected has a port of this name.
    SelectedServicePort(String),
}

impl fmt::Display for Dangling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = &self.reference.field;
        match &self.missing {
            Missing::Object(object) => write!(f, "names {object} in {field}, which does not exist"),
            Missing::Key { of, key } => write!(f, "names the key {key} in {field}, which {of} does not have"),
            Missing::ServicePort { service, port } => {
                write!(f, "names the port {port} in {field}, which {service} does not have")
            }
            Missing::Pods(selector) => write!(f, "selects no pod: none has the labels {selector}"),
            Missing::Services(selector) => write!(f, "selects no Service: none has the labels {selector}"),
            Missing::PodPort(port) => write!(f, "names the port {port} in {field}, which its pods do not have"),
            Missing::SelectedServicePort(port) => {
                write!(f, "names the port {port} in {field}, which its Services do not have")
            }
        }?;
        self.near.iter().try_for_each(|near| write!(f, "; there is a {near}"))
    }
}
