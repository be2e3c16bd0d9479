//! `healthy.ignore`: objects as kubectl spells them, with globs.

use crate::evidence::{Object, ResourceType};
use crate::suite::Pattern;

/// Whether the pattern is `TYPE/NAMESPACE/NAME` or `TYPE/NAME` for this object, with any name of its type.
pub fn names(pattern: &Pattern, object: &Object, resource: Option<&ResourceType>) -> bool {
    // Only a type that is spelled out has other names: `*app*` must not match `deployments.apps`.
    let text = pattern.to_string();
    let spelled = text.split_once('/').map(|(kind, _)| kind);
    let spelled = spelled.filter(|kind| resource.is_some_and(|resource| resource.is_called(kind)));
    let kind = spelled.map_or(object.kind().to_lowercase(), String::from);
    let (namespace, name) = (object.namespace(), object.name());
    pattern.matches(&format!("{kind}/{namespace}/{name}")) || pattern.matches(&format!("{kind}/{name}"))
}
