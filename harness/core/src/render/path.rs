//! Where a value is among a chart's values.

use std::fmt;

use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::manifest;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ValuePath(pub Vec<PathStep>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum PathStep {
    Key(String),
    /// Any entry of a list or map.
    Each,
    /// No value, but it is set, shrunk and asked about as one is. It is a path's only step.
    Around(Surrounding),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Surrounding {
    /// Whether `.Capabilities.APIVersions` has this.
    Api(String),
    Upgrade,
    ReleaseName,
    Namespace,
    ChartVersion,
    AppVersion,
}

impl ValuePath {
    pub fn dotted(text: &str) -> Self {
        Self(text.split('.').map(|key| PathStep::Key(key.trim().into())).collect())
    }

    pub fn around(surrounding: Surrounding) -> Self {
        Self(vec![PathStep::Around(surrounding)])
    }

    pub fn surrounding(&self) -> Option<&Surrounding> {
        match self.0.first() {
            Some(PathStep::Around(surrounding)) => Some(surrounding),
            _ => None,
        }
    }

    pub fn join(&self, step: PathStep) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn key(&self, key: &str) -> Self {
        self.join(PathStep::Key(key.into()))
    }

    pub fn prefix(&self, length: usize) -> Self {
        Self(self.0[..length].to_vec())
    }

    pub fn parent(&self) -> Self {
        self.prefix(self.0.len().saturating_sub(1))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(|step| if let PathStep::Key(key) = step { Some(key.as_str()) } else { None })
    }

    pub fn last_key(&self) -> &str {
        self.keys().next_back().unwrap_or_default()
    }

    pub fn starts_with(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0)
    }

    pub fn has_each(&self) -> bool {
        self.0.contains(&PathStep::Each)
    }

    /// The outermost list or map whose entries it goes through, or else itself.
    pub fn before_each(&self) -> Self {
        Self(self.0.iter().take_while(|step| **step != PathStep::Each).cloned().collect())
    }

    /// The value here. Of the entries that `Each` stands for, it takes the first that has one.
    pub fn find<'a>(&self, values: &'a Value) -> Option<&'a Value> {
        find(&self.0, values)
    }

    /// As `--set` spells it.
    pub fn flag(&self) -> String {
        let escaped = self.keys().map(|key| key.replace('\\', r"\\").replace('.', r"\.").replace(',', r"\,"));
        escaped.map(|key| key.replace('=', r"\=").replace('[', r"\[")).collect::<Vec<_>>().join(".")
    }
}

pub(super) fn find<'a>(steps: &[PathStep], value: &'a Value) -> Option<&'a Value> {
    match steps.split_first() {
        None => Some(value),
        Some((PathStep::Key(key), rest)) => find(rest, value.get(key)?),
        Some((PathStep::Each, rest)) => entries(value).find_map(|entry| find(rest, entry)),
        Some((PathStep::Around(_), _)) => None,
    }
}

/// The items of a list, or the values of a map.
pub(super) fn entries(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|map| map.values()))
}

/// Shows the visitor the value and all that is within it, each with its JSON pointer.
pub(super) fn visit(value: &Value, pointer: &mut String, visitor: &mut impl FnMut(&str, &Value)) {
    visitor(pointer, value);
    let length = pointer.len();
    let mut descend = |step: String, child: &Value| {
        pointer.push('/');
        pointer.push_str(&step);
        visit(child, pointer, visitor);
        pointer.truncate(length);
    };
    match value {
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| descend(index.to_string(), item)),
        Value::Object(map) => map.iter().for_each(|(key, entry)| descend(manifest::escape(key), entry)),
        _ => {}
    }
}

/// A JSON pointer's parent, and its last step.
pub(super) fn split(pointer: &str) -> (&str, &str) {
    pointer.rsplit_once('/').unwrap_or_default()
}

/// The words of a key, in lower case.
pub(super) fn words(key: &str) -> Vec<String> {
    key.to_snake_case().split('_').map(str::to_owned).collect()
}

/// Whether the word is among those that spaces part in the list.
pub(super) fn is_listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// Whether `if` takes it as true.
pub(super) fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_on) => *is_on,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(map) => !map.is_empty(),
    }
}

/// Lays `over` on `under` as Helm does: maps are merged, and all else is replaced.
pub fn merge(under: &mut Value, over: &Value) {
    match (under, over) {
        (Value::Object(under), Value::Object(over)) => {
            over.iter().for_each(|(key, value)| merge(under.entry(key).or_insert(Value::Null), value));
        }
        (under, over) => *under = over.clone(),
    }
}

impl fmt::Display for ValuePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, step) in self.0.iter().enumerate() {
            match step {
                PathStep::Key(key) if index == 0 => f.write_str(key)?,
                PathStep::Key(key) => write!(f, ".{key}")?,
                PathStep::Each => f.write_str("[]")?,
                PathStep::Around(Surrounding::Api(api)) => f.write_str(api)?,
                PathStep::Around(Surrounding::Upgrade) => f.write_str("upgrade")?,
                PathStep::Around(Surrounding::ReleaseName) => f.write_str("release-name")?,
                PathStep::Around(Surrounding::Namespace) => f.write_str("release-namespace")?,
                PathStep::Around(Surrounding::ChartVersion) => f.write_str("chart-version")?,
                PathStep::Around(Surrounding::AppVersion) => f.write_str("app-version")?,
            }
        }
        Ok(())
    }
}
