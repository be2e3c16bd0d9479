//! A place in a file, and reporting what is wrong there.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Display;
use std::path::Path;

use super::yaml::{self, Value, YamlNode};
use super::{At, FileProblem, hint, limits, nearest, quoted};

pub(super) static ABSENT: YamlNode = YamlNode { at: At::START, value: Value::Absent };

/// A file being read, and what is wrong with it so far.
pub struct SourceFile<'a> {
    file: &'a Path,
    pub problems: RefCell<BTreeSet<FileProblem>>,
    /// Values that could not be read. The rules that meet their blanks have nothing to add.
    pub(super) unread: RefCell<HashSet<At>>,
}

impl<'a> SourceFile<'a> {
    pub fn new(file: &'a Path) -> Self {
        Self { file, problems: RefCell::default(), unread: RefCell::default() }
    }

    pub fn flag(&self, at: At, message: impl Display) {
        self.problems.borrow_mut().insert(FileProblem::new(self.file, Some(at), message));
    }

    /// The file's one YAML document.
    pub fn document(&self, text: &str) -> Option<YamlNode> {
        let (documents, flaws) = yaml::parse(text).map_err(|(at, message)| self.flag(at, message)).ok()?;
        flaws.into_iter().for_each(|(at, message)| self.flag(at, message));
        match &documents[..] {
            [] => self.flag(At::START, "the file is empty"),
            [_] => {}
            [_, second, ..] => self.flag(second.at, "a second YAML document starts here; give each its own file"),
        }
        documents.into_iter().next()
    }

    pub fn field(&'a self, key: &'a str, node: &'a YamlNode) -> Field<'a> {
        Field { source: self, key, key_at: node.at, node }
    }
}

/// A value, and the key that it was found under.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub source: &'a SourceFile<'a>,
    pub key: &'a str,
    pub key_at: At,
    pub node: &'a YamlNode,
}

impl<'a> Field<'a> {
    /// Whether it is there, and was not refused when it was read.
    pub fn is_sound(self) -> bool {
        !matches!(self.node.value, Value::Absent) && !self.source.unread.borrow().contains(&self.node.at)
    }

    /// Reports a problem, unless the value was left out or could not be read: one mistake gets one message.
    pub fn flag(self, message: impl Display) {
        if self.is_sound() {
            let at = if self.is_null() { self.key_at } else { self.node.at };
            self.source.flag(at, format_args!("{}: {message}", self.key.escape_debug()));
        }
    }

    pub fn refuse<T>(self, message: impl Display) -> Option<T> {
        self.flag(message);
        None
    }

    pub fn is_null(self) -> bool {
        matches!(self.node.value, Value::Null)
    }

    pub fn is_text(self) -> bool {
        matches!(self.node.value, Value::Text(_) | Value::Literal(_))
    }

    pub fn is_empty_list(self) -> bool {
        matches!(&self.node.value, Value::List(items) if items.is_empty())
    }

    pub(super) fn expected(self, wanted: &str) -> String {
        let found = match &self.node.value {
            Value::Absent | Value::Null => "nothing".to_owned(),
            Value::Text(text) | Value::Literal(text) => quoted(text),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a mapping (text that holds \": \" or starts with { needs quotes)".to_owned(),
        };
        format!("expected {wanted}, found {found}")
    }

    /// The items of a list. A lone value is a list of one.
    pub fn items(self) -> Vec<Self> {
        match &self.node.value {
            Value::Absent => Vec::new(),
            Value::List(items) if items.len() > limits::ITEMS => {
                self.refuse(format_args!("more than the limit of {} items", limits::ITEMS)).unwrap_or_default()
            }
            Value::List(items) => items.iter().map(|node| self.source.field(self.key, node)).collect(),
            _ => vec![self],
        }
    }

    /// The values of a mapping, or `None`, with a problem, of anything else.
    pub fn entries(self) -> Option<Vec<Self>> {
        let Value::Map(entries) = &self.node.value else { return self.refuse(self.expected("keys with values")) };
        Some(
            entries
                .iter()
                .map(|entry| Field { key: &entry.key, key_at: entry.at, node: &entry.node, ..self })
                .collect(),
        )
    }

    /// A key with no value counts as left out.
    pub fn get(self, key: &'a str) -> Self {
        let Value::Map(entries) = &self.node.value else { return Self { key, node: &ABSENT, ..self } };
        let entry = entries.iter().find(|entry| entry.key == key && !matches!(entry.node.value, Value::Null));
        let (key_at, node) = entry.map_or((At::START, &ABSENT), |entry| (entry.at, &entry.node));
        Self { key, key_at, node, ..self }
    }

    pub fn has(self, key: &str) -> bool {
        !std::ptr::eq(self.get(key).node, &ABSENT)
    }

    /// Whether the key is there, or a slip for it, which is reported as an unknown key.
    pub fn attempts(self, key: &str) -> bool {
        let is_slip = |typed: &str| typed != key && !typed.starts_with("x-") && nearest(typed, &[key]).is_some();
        self.has(key)
            || matches!(&self.node.value, Value::Map(entries) if entries.iter().any(|entry| is_slip(&entry.key)))
    }

    pub fn require(self, key: &str) {
        let example = match (self.key, key) {
            (_, "version") => "1",
            (_, "steps") => "[{name: install, run: ./install.sh}]",
            (_, "run") => "COMMAND",
            (_, "delay" | "latency" | "for") => "30s",
            ("faults", "type") => "slow-load-balancer",
            _ => &key.to_uppercase(),
        };
        if matches!(self.node.value, Value::Map(_)) && !self.attempts(key) {
            self.source.flag(self.node.at, format_args!("missing key {key:?}; add `{key}: {example}`"));
        }
    }

    /// Refuses every other key, except those that start with `x-`, which are there to hold anchors.
    pub fn allow(self, keys: &[&str]) {
        let Value::Map(entries) = &self.node.value else { return };
        for entry in entries.iter().filter(|entry| !keys.contains(&&*entry.key) && !entry.key.starts_with("x-")) {
            let (key, hint) = (quoted(&entry.key), hint(&entry.key, keys));
            self.source.flag(entry.at, format_args!("unknown key {key} in {}; {hint}", self.key));
        }
    }

    /// A copy, with only the wanted keys if it is a mapping.
    pub fn pick(self, wanted: impl Fn(&str) -> bool) -> YamlNode {
        let mut node = self.node.clone();
        if let Value::Map(entries) = &mut node.value {
            entries.retain(|entry| wanted(&entry.key));
        }
        node
    }
}

/// Names that must differ.
#[derive(Default)]
pub struct Names(HashMap<String, u32>);

impl Names {
    pub fn claim(&mut self, name: &str, field: Field<'_>, what: &str) {
        match self.0.get(name) {
            Some(line) => field.flag(format_args!("duplicate {what} {}, first on line {line}", quoted(name))),
            None => drop(self.0.insert(name.to_owned(), field.node.at.line)),
        }
    }
}
