//! Label selectors.

use std::fmt;

use serde_json::Value;

use crate::evidence::index::{items, text};

/// Controllers add these to pods, so a template lacks them.
const ADDED_TO_PODS: [&str; 6] = [
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "controller-revision-hash",
    "pod-template-hash",
    "job-name",
    "batch.kubernetes.io/job-name",
];

/// It has at least one requirement.
#[derive(Debug, Clone, PartialEq)]
pub struct Selector(Vec<LabelRequirement>);

#[derive(Debug, Clone, PartialEq)]
struct LabelRequirement {
    key: String,
    /// Empty for any value.
    values: Vec<String>,
    is_negated: bool,
}

impl Selector {
    /// From a plain map, as a Service has. `None` if it is empty.
    pub fn of_labels(labels: &Value) -> Option<Self> {
        Self::new(equalities(labels).collect())
    }

    /// From `matchLabels` and `matchExpressions`. `None` if it asks for nothing.
    pub fn of_label_selector(selector: &Value) -> Option<Self> {
        let expressions = items(&selector["matchExpressions"]).iter().map(|expression| LabelRequirement {
            key: text(&expression["key"]).into(),
            values: items(&expression["values"]).iter().map(scalar).collect(),
            is_negated: matches!(text(&expression["operator"]), "NotIn" | "DoesNotExist"),
        });
        Self::new(equalities(&selector["matchLabels"]).chain(expressions).collect())
    }

    fn new(requirements: Vec<LabelRequirement>) -> Option<Self> {
        (!requirements.is_empty()).then_some(Self(requirements))
    }

    pub fn matches(&self, labels: &Value) -> bool {
        self.0.iter().all(|requirement| requirement.is_met_by(labels))
    }

    /// Whether it may match the pods of a template with these labels.
    pub fn matches_template(&self, labels: &Value) -> bool {
        self.0.iter().all(|requirement| requirement.is_met_by(labels) || ADDED_TO_PODS.contains(&&*requirement.key))
    }
}

impl LabelRequirement {
    fn is_met_by(&self, labels: &Value) -> bool {
        let fits = |value: &Value| self.values.is_empty() || self.values.contains(&scalar(value));
        labels.get(&self.key).is_some_and(fits) != self.is_negated
    }
}

fn equalities(labels: &Value) -> impl Iterator<Item = LabelRequirement> {
    let labels = labels.as_object().into_iter().flatten();
    labels.map(|(key, value)| LabelRequirement { key: key.clone(), values: vec![scalar(value)], is_negated: false })
}

/// A string or a number as text.
pub(super) fn scalar(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// As `kubectl --selector` takes it.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |LabelRequirement { key, values, is_negated }: &LabelRequirement| match (&values[..], is_negated) {
            ([], false) => key.clone(),
            ([], true) => format!("!{key}"),
            ([value], false) => format!("{key}={value}"),
            (_, false) => format!("{key} in ({})", values.join(",")),
            (_, true) => format!("{key} notin ({})", values.join(",")),
        };
        f.write_str(&self.0.iter().map(spell).collect::<Vec<_>>().join(","))
    }
}
