//! One set of values to try, on top of the user's.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::condition::spelling;
use super::path::{PathStep, Surrounding, ValuePath, merge};

/// In the order of their paths, so a list comes before a change to its entries.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case(Vec<Choice>);

/// A value that was chosen for one path.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Choice {
    pub path: ValuePath,
    pub value: Value,
    pub origin: Origin,
}

/// Where a value came from, which decides what the chart can be blamed for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// A declared switch, a literal that the chart compares with or lists, or a surrounding.
    Chart,
    /// Another number for a declared one.
    Number,
    /// The same through `--set`, which makes an integer where a file makes a float.
    Flag,
    Example,
    MadeUp(Form),
    /// A good value that needs care, such as text that YAML reads as a number unless it is quoted.
    Awkward,
    /// A default that is taken away.
    Blank,
}

/// The shape of a made-up value. Each list and map has two entries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Form {
    Switch,
    Number,
    Word,
    /// The fields that the templates read.
    Fields,
    Map,
    MapOfMaps,
    List,
    ListOfMaps,
    /// Of `key: value` strings.
    ListOfLines,
    MapAsText,
    ListAsText,
    /// Of the Kubernetes type where it lands.
    Typed,
}

/// What Helm is given for one key.
#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    pub path: ValuePath,
    pub value: Value,
    pub is_integer: bool,
}

/// Text that is found nowhere else, and is good as a name, a label, a variable or a port's name.
pub fn marker(path: &ValuePath, entry: usize) -> String {
    let hash = path.to_string().bytes().fold(7u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    format!("unkind{:04x}{}", hash % 65_521, entry + 1)
}

pub static MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new("(?i)unkind[0-9a-f]{4}[1-9]").unwrap());

impl Choice {
    pub fn new(path: &ValuePath, value: impl Into<Value>, origin: Origin) -> Self {
        Self { path: path.clone(), value: value.into(), origin }
    }

    pub fn around(surrounding: Surrounding, value: impl Into<Value>) -> Self {
        Self::new(&ValuePath::around(surrounding), value, Origin::Chart)
    }

    pub fn is_guess(&self) -> bool {
        !matches!(self.origin, Origin::Chart | Origin::Number | Origin::Flag)
    }
}

impl Case {
    pub fn choices(&self) -> &[Choice] {
        &self.0
    }

    /// With `choice` in place of any other for its path.
    pub fn with(&self, choice: Choice) -> Self {
        self.0.iter().filter(|own| own.path != choice.path).cloned().chain([choice.clone()]).collect()
    }

    pub fn only(&self, keep: impl Fn(&Choice) -> bool) -> Self {
        Self(self.0.iter().filter(|choice| keep(choice)).cloned().collect())
    }

    fn at(&self, steps: &[PathStep]) -> Result<usize, usize> {
        self.0.binary_search_by(|choice| choice.path.0.as_slice().cmp(steps))
    }

    /// The choice for the path, or for the nearest section or list that it lies in.
    fn around(&self, path: &ValuePath) -> Option<&Choice> {
        (1..=path.0.len()).rev().find_map(|length| Some(&self.0[self.at(&path.0[..length]).ok()?]))
    }

    fn has_within(&self, path: &ValuePath) -> bool {
        let (Ok(next) | Err(next)) = self.at(&path.0);
        self.0.get(next).is_some_and(|choice| choice.path.starts_with(path))
    }

    /// Takes in the other's choices, unless the two disagree or the result is not allowed with the new ones.
    pub fn join(&mut self, other: &Self, is_allowed: impl Fn(&Self, &[Choice]) -> bool) {
        let new: Vec<_> = other.0.iter().filter(|choice| !self.has(choice)).cloned().collect();
        if new.iter().any(|choice| self.around(&choice.path).is_some() || self.has_within(&choice.path)) {
            return;
        }
        for choice in &new {
            let (Ok(place) | Err(place)) = self.at(&choice.path.0);
            self.0.insert(place, choice.clone());
        }
        if !is_allowed(self, &new) {
            self.0.retain(|choice| !new.contains(choice));
        }
    }

    pub fn has(&self, choice: &Choice) -> bool {
        self.at(&choice.path.0).is_ok_and(|place| self.0[place] == *choice)
    }

    pub fn contains(&self, other: &Self) -> bool {
        other.0.iter().all(|choice| self.has(choice))
    }

    pub fn is_guess(&self) -> bool {
        self.0.iter().any(Choice::is_guess)
    }

    pub fn surrounding(&self, surrounding: &Surrounding) -> Option<&str> {
        self.0.iter().find(|choice| choice.path.surrounding() == Some(surrounding))?.value.as_str()
    }

    pub fn value_at<'a>(&'a self, path: &ValuePath, base: &'a Value) -> Option<&'a Value> {
        match self.around(path) {
            Some(choice) => super::path::find(&path.0[choice.path.0.len()..], &choice.value)
                .or_else(|| path.find(base).filter(|_| choice.value.is_object())),
            // A section that holds a choice is no longer empty.
            None if self.has_within(path) => Some(&Value::Bool(true)),
            None => path.find(base),
        }
    }

    /// Helm replaces a list whole, so a change to its entries assigns all of it.
    pub fn assignments(&self, base: &Value) -> Vec<Assignment> {
        let mut assignments: Vec<Assignment> = Vec::new();
        for choice in self.0.iter().filter(|choice| choice.path.surrounding().is_none()) {
            let root = choice.path.before_each();
            let index = assignments.iter().rposition(|known| root.starts_with(&known.path)).unwrap_or_else(|| {
                let start = root.find(base).filter(|_| choice.path.has_each()).cloned().unwrap_or_default();
                let is_integer = matches!(choice.origin, Origin::Flag | Origin::Awkward) && choice.value.is_i64();
                assignments.push(Assignment { path: root, value: start, is_integer });
                assignments.len() - 1
            });
            let assignment = &mut assignments[index];
            put(&mut assignment.value, &choice.path.0[assignment.path.0.len()..], &choice.value);
        }
        assignments
    }

    /// As a values file.
    pub fn values(&self, base: &Value) -> Value {
        let mut values = json!({});
        self.assignments(base).iter().for_each(|one| put(&mut values, &one.path.0, &one.value));
        values
    }

    /// As arguments of `helm template`, less the release's name and namespace.
    pub fn flags(&self, base: &Value) -> Vec<String> {
        let surroundings = self.0.iter().flat_map(|choice| match choice.path.surrounding() {
            Some(Surrounding::Api(api)) => vec!["--api-versions".into(), api.clone()],
            Some(Surrounding::Upgrade) => vec!["--is-upgrade".into()],
            _ => Vec::new(),
        });
        self.assignments(base).iter().flat_map(Assignment::flag).chain(surroundings).collect()
    }
}

impl FromIterator<Choice> for Case {
    fn from_iter<T: IntoIterator<Item = Choice>>(choices: T) -> Self {
        let mut choices: Vec<_> = choices.into_iter().collect();
        choices.sort_by(|one, other| one.path.cmp(&other.path));
        choices.dedup_by(|one, other| one.path == other.path);
        Self(choices)
    }
}

impl Assignment {
    pub fn flag(&self) -> [String; 2] {
        let is_word = |text: &str| {
            text.starts_with(|first: char| first.is_ascii_alphabetic())
                && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter))
                && !["true", "false", "null"].contains(&text.to_lowercase().as_str())
        };
        match self.value.is_boolean() || self.is_integer || self.value.as_str().is_some_and(is_word) {
            true => ["--set".into(), format!("{}={}", self.path.flag(), spelling(&self.value))],
            false => ["--set-json".into(), format!("{}={}", self.path.flag(), self.value)],
        }
    }
}

fn put(target: &mut Value, steps: &[PathStep], value: &Value) {
    match steps.split_first() {
        None => merge(target, value),
        Some((PathStep::Key(key), rest)) => {
            if !target.is_object() {
                *target = json!({});
            }
            put(&mut target[key], rest, value);
        }
        // One entry is enough, and the same name or port in two would clash.
        Some((PathStep::Each, rest)) => {
            let first = match target {
                Value::Array(items) => items.first_mut(),
                Value::Object(map) => map.values_mut().next(),
                _ => None,
            };
            first.into_iter().for_each(|entry| put(entry, rest, value));
        }
        Some((PathStep::Around(_), _)) => {}
    }
}
