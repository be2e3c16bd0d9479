//! Which objects are worth a dry run, which takes the API server longer than it takes Helm to render them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::case::{Choice, MARKER};
use super::path::{entries, split};
use super::rendering::differences;
use crate::evidence::Object;

/// Whether the server may say something of `object` that it did not say of `earlier`, and that is not about `subject`.
pub fn may_show_more(earlier: &Object, object: &Object, subject: Option<&Choice>) -> bool {
    // A CRD takes up to a second, and its metadata is made as that of the other objects is.
    if object.kind() == "CustomResourceDefinition" {
        return earlier["spec"] != object["spec"];
    }
    let mut matters = false;
    differences(earlier, object, String::new(), &mut |at, before, after| {
        matters |= !is_harmless(&at, before, after, subject);
    });
    matters
}

fn is_harmless(at: &str, before: &Value, after: &Value, subject: Option<&Choice>) -> bool {
    static FREE_TEXT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"/(args|command)/\d+$|/env/\d+/value$|/annotations/|^/stringData/").unwrap());
    let is_made_up = after.as_str().is_some_and(|text| MARKER.is_match(text));
    let is_passed_on = subject.filter(|subject| subject.is_guess()).is_some_and(|subject| {
        !after.is_null() && (subject.value == *after || entries(&subject.value).any(|entry| entry == after))
    });
    let must_agree = at.contains("/selector") || (at.contains("/template/metadata/labels") && !before.is_null());
    match (before, after) {
        _ if must_agree => false,
        (Value::Number(_), Value::Number(_)) => *after != 0,
        (Value::String(_), Value::String(_)) if FREE_TEXT.is_match(at) => true,
        (Value::String(_), _) if is_made_up => split(at).1 != "name" || at == "/metadata/name",
        (Value::Null, _) => is_passed_on || at.contains("/args/"),
        _ => at.contains("/args/") || (is_passed_on && !at.contains("/volume")),
    }
}
