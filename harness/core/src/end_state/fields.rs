//! An object as paths and the values at them, and which of those every healthy run repeats.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Deed, Past, generated};
use crate::evidence::Object;
use crate::health::{self, StatusCondition};

/// The most that is remembered of one object.
const MOST_PATHS: usize = 400;
const MOST_VALUES: usize = 100;
const LONGEST_VALUE: usize = 200;
/// It stands for a status that a controller has written.
pub const STATUS: &str = "status";

/// The names that counters and durations go by.
static COUNTER: LazyLock<Regex> = LazyLock::new(|| {
    let names = "count|total|attempt|tries|retr|error|fail|restart|reconcil|call|request|sync|generation|revision|serial|\
        sequence|epoch|time|second|duration|elapsed|took";
    Regex::new(&format!("(?i-u){names}")).expect("it is valid")
});
/// The fields that sum up a status. The others may tell by which way it got there.
static SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)(phase|state|\.status|health|ready|available|healthy)$").expect("it is valid"));

/// By path, such as `spec.containers[app].image`, its values in order. With none, it only has to be there.
///
/// The items of a list share a path unless they have names, so their order is no difference. Text is taken line by line.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fields(BTreeMap<String, Vec<String>>);

/// A field that an object lacks, or has another value in.
pub struct Shortfall<'a> {
    pub path: &'a str,
    pub wanted: Option<&'a str>,
    /// `None` when the field is not there.
    pub found: Option<&'a [String]>,
}

impl Fields {
    pub fn all(object: &Object) -> Self {
        let mut fields = Self::default();
        let metadata = &object["metadata"];
        for part in ["labels", "annotations", "finalizers"] {
            fields.add(format!("metadata.{part}"), &metadata[part]);
        }
        for owner in object.list("/metadata/ownerReferences") {
            fields.add("metadata.ownerReferences[].kind".into(), &owner["kind"]);
        }
        // A pod's spec is filled in by Kubernetes, and a CRD's is a schema of any size.
        if !object.is("", "Pod") && !object.is("apiextensions.k8s.io", "CustomResourceDefinition") {
            let content = object.as_object().into_iter().flatten();
            let content =
                content.filter(|(name, _)| !["apiVersion", "kind", "metadata", STATUS].contains(&name.as_str()));
            content.for_each(|(name, value)| fields.add(name.clone(), value));
        }
        // The health check judges the status of the built-in kinds.
        if health::is_custom(object) {
            fields.add_status(&object[STATUS]);
        }
        for values in fields.0.values_mut() {
            values.sort();
            values.dedup();
        }
        fields
    }

    fn add(&mut self, path: String, value: &Value) {
        match value {
            Value::Null => {}
            Value::Object(fields) => fields.iter().for_each(|(name, field)| self.add(format!("{path}.{name}"), field)),
            Value::Array(items) => {
                for item in items {
                    self.add(format!("{path}[{}]", item["name"].as_str().unwrap_or_default()), item);
                }
            }
            Value::String(text) if text.contains("-----BEGIN ") => drop(self.0.entry(path).or_default()),
            Value::String(text) => {
                let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
                self.0.entry(path).or_default().extend(lines.map(String::from));
            }
            Value::Bool(_) | Value::Number(_) => self.0.entry(path).or_default().push(value.to_string()),
        }
    }

    fn add_status(&mut self, status: &Value) {
        for condition in StatusCondition::all(status).into_iter().filter(|condition| !condition.name().is_empty()) {
            let value = if condition.is_true() { "True" } else { "False" };
            self.add(format!("status.conditions[{}].status", condition.name()), &value.into());
        }
        for (name, value) in status.as_object().into_iter().flatten() {
            self.0.entry(STATUS.into()).or_default();
            match value {
                Value::Null | Value::Array(_) | Value::Object(_) => {}
                _ if *value == "" || ["message", "reason"].contains(&name.as_str()) => {}
                _ => self.add(format!("status.{name}"), value),
            }
        }
    }

    /// Those that the software decided, less generated names, random data, times and counters.
    pub fn repeatable(object: &Object, deed: Deed, past: Past) -> Self {
        let is_softwares = |path: &str| match path.split('.').next() {
            Some(STATUS) => past.has_settled || path == STATUS,
            Some("spec") => deed == Deed::Made || !health::is_custom(object),
            _ => true,
        };
        let all = Self::all(object).0.into_iter();
        let mut kept: Vec<_> = all.filter(|(path, _)| is_softwares(path) && !generated::is_in(path)).collect();
        kept.sort_by_key(|(path, _)| path.len());
        kept.truncate(MOST_PATHS);
        for (path, values) in &mut kept {
            values.retain(|value| !object.is("", "Secret") && is_repeatable(path, value, past));
            values.truncate(MOST_VALUES);
        }
        Self(kept.into_iter().collect())
    }

    pub fn keep_shared(&mut self, other: &Self) {
        self.0.retain(|path, values| {
            let others = other.0.get(path);
            values.retain(|value| others.is_some_and(|others| others.binary_search(value).is_ok()));
            others.is_some()
        });
    }

    /// Where `actual` does not have all that these have.
    pub fn shortfalls<'a>(&'a self, actual: &'a Self) -> impl Iterator<Item = Shortfall<'a>> {
        self.0.iter().filter_map(|(path, values)| {
            let found = actual.0.get(path).map(Vec::as_slice);
            let wanted = values.iter().find(|value| found.is_none_or(|found| found.binary_search(value).is_err()));
            (found.is_none() || wanted.is_some()).then(|| Shortfall { path, wanted: wanted.map(String::as_str), found })
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Vec<String>)> {
        self.0.iter()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.0.values_mut().flatten()
    }
}

fn is_repeatable(path: &str, value: &str, past: Past) -> bool {
    if value.len() > LONGEST_VALUE || generated::is_in(value) || path.contains("metadata.annotations.") {
        return false;
    }
    let has_number = value.contains(|letter: char| letter.is_ascii_digit());
    let field = path.rsplit('.').next().unwrap_or(path);
    let is_named_as_counter = || COUNTER.is_match(field) || COUNTER.is_match(value);
    match path.split('.').next() {
        Some(STATUS) => SUMMARY.is_match(path) && !has_number,
        // A counter that was written once stands at its start.
        Some("data") if has_number => past.written_once && !["0", "1"].contains(&value) && !is_named_as_counter(),
        _ => !(has_number && is_named_as_counter()),
    }
}
