//! Taking typed values out of the tree. A value that is wrong records its problem and reads as `None`, and the
//! reading goes on, so that one pass finds every problem.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::yaml::{self, Entry, Node, Size, Value};
use crate::span;
use crate::suite::problem::{At, hint, nearest, quoted};
use crate::suite::{Pattern, Problem, limits};

/// A file being read, and what is wrong with it so far.
pub struct Source {
    file: PathBuf,
    problems: RefCell<BTreeSet<Problem>>,
}

impl Source {
    pub fn new(file: &Path) -> Self {
        Self { file: file.to_owned(), problems: RefCell::default() }
    }

    pub fn refuse<T>(&self, at: At, message: impl Display) -> Option<T> {
        self.record([Problem::new(&self.file, Some(at), message)]);
        None
    }

    pub fn record(&self, problems: impl IntoIterator<Item = Problem>) {
        self.problems.borrow_mut().extend(problems);
    }

    pub fn into_problems(self) -> BTreeSet<Problem> {
        self.problems.into_inner()
    }

    /// The file's one YAML document.
    pub fn document(&self, text: &str) -> Option<(Node, Size)> {
        if text.len() > limits::FILE_BYTES {
            return self.refuse(At::START, too_large());
        }
        let tree = match yaml::parse(text) {
            Ok(tree) => tree,
            Err((at, message)) => return self.refuse(at, message),
        };
        for (at, message) in tree.flaws {
            self.refuse::<()>(at, message);
        }
        if let Some(second) = tree.documents.get(1) {
            self.refuse::<()>(second.at, "a second YAML document starts here; give each its own file");
        }
        let first = tree.documents.into_iter().next().or_else(|| self.refuse(At::START, "the file is empty"))?;
        Some((first, tree.size))
    }

    pub fn field<'a>(&'a self, key: &'a str, node: &'a Node) -> Field<'a> {
        Field { source: self, key, key_at: node.at, node }
    }
}

pub fn too_large() -> String {
    format!("the file is larger than the limit of {} MiB", limits::FILE_BYTES >> 20)
}

/// A value, and the key that it was found under.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub source: &'a Source,
    pub key: &'a str,
    pub key_at: At,
    pub node: &'a Node,
}

impl<'a> Field<'a> {
    pub fn refuse<T>(self, message: impl Display) -> Option<T> {
        let at = if self.is_null() { self.key_at } else { self.node.at };
        self.source.refuse(at, format_args!("{}: {message}", self.key.escape_debug()))
    }

    /// For a problem that still leaves a value to go on with.
    pub fn flag(self, message: impl Display) {
        self.refuse::<()>(message);
    }

    pub fn is_null(self) -> bool {
        matches!(self.node.value, Value::Null)
    }

    pub fn is_text(self) -> bool {
        matches!(self.node.value, Value::Text { .. })
    }

    fn expected<T>(self, wanted: &str) -> Option<T> {
        let found = match &self.node.value {
            Value::Null => "nothing".to_owned(),
            Value::Text { text, .. } => quoted(text),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a mapping (text that holds \": \" or starts with { needs quotes)".to_owned(),
        };
        self.refuse(format_args!("expected {wanted}, found {found}"))
    }

    pub fn text(self) -> Option<&'a str> {
        match &self.node.value {
            Value::Text { text, .. } if text.contains('\0') => {
                self.refuse("holds a NUL, which no program can be given")
            }
            Value::Text { text, .. } if text.len() > limits::VALUE_BYTES => {
                self.refuse(format_args!("longer than the limit of {} KiB", limits::VALUE_BYTES >> 10))
            }
            Value::Text { text, .. } => Some(text),
            _ => self.expected("one value"),
        }
    }

    pub fn parse<T, E: Display>(self, parse: impl FnOnce(&str) -> Result<T, E>) -> Option<T> {
        parse(self.text()?.trim()).map_or_else(|error| self.refuse(error), Some)
    }

    pub fn command(self) -> Option<String> {
        let text = self.text()?;
        if text.trim().is_empty() { self.refuse("the command is empty") } else { Some(text.to_owned()) }
    }

    pub fn name(self) -> Option<String> {
        self.parse(|name| match name {
            "" => Err("must not be empty".to_owned()),
            _ if name.contains(char::is_control) => Err("must be one line, with no control characters".to_owned()),
            _ if name.chars().count() > limits::NAME_CHARS => {
                Err(format!("longer than the limit of {} characters", limits::NAME_CHARS))
            }
            _ => Ok(name.to_owned()),
        })
    }

    pub fn boolean(self) -> Option<bool> {
        self.parse(boolean)
    }

    pub fn whole(self, range: RangeInclusive<u32>) -> Option<u32> {
        self.parse(|text| {
            let number = text.strip_suffix(".0").unwrap_or(text).parse().ok().filter(|number| range.contains(number));
            number.ok_or(format!("{} is not a whole number from {} to {}", quoted(text), range.start(), range.end()))
        })
    }

    pub fn span(self) -> Option<Duration> {
        self.parse(span::parse)
    }

    pub fn nonzero_span(self) -> Option<Duration> {
        Some(self.span()?).filter(|span| !span.is_zero()).or_else(|| self.refuse("must be longer than 0s"))
    }

    /// One of a fixed set of words, in any letter case.
    pub fn word(self, words: &[&'static str]) -> Option<&'static str> {
        self.parse(|text| {
            let word = words.iter().copied().find(|word| word.eq_ignore_ascii_case(text));
            word.ok_or_else(|| format!("unknown value {}; {}", quoted(text), hint(text, words)))
        })
    }

    /// A glob, once `normalise` has put it in the form of the names that it will meet.
    pub fn pattern(self, normalise: impl FnOnce(&str) -> String) -> Option<Pattern> {
        let text = normalise(&self.name()?);
        text.parse().map_or_else(|error| self.refuse(error), Some)
    }

    /// The items of a list. A lone value is a list of one.
    pub fn items(self) -> Vec<Self> {
        match &self.node.value {
            Value::List(items) if items.len() > limits::ITEMS => {
                self.flag(format_args!("more than the limit of {} items", limits::ITEMS));
                Vec::new()
            }
            Value::List(items) => items.iter().map(|node| self.source.field(self.key, node)).collect(),
            _ => vec![self],
        }
    }

    pub fn is_empty_list(self) -> bool {
        matches!(&self.node.value, Value::List(items) if items.is_empty())
    }

    /// A mapping with any keys.
    pub fn mapping(self) -> Option<Table<'a>> {
        match &self.node.value {
            Value::Map(entries) => Some(Table { whole: self, entries }),
            _ => self.expected("keys with values"),
        }
    }

    /// A mapping with no keys but these.
    pub fn table(self, keys: &[&str]) -> Option<Table<'a>> {
        self.mapping().inspect(|table| table.allow(self.key, keys))
    }
}

pub fn boolean(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "on" => Ok(true),
        "false" | "no" | "n" | "off" => Ok(false),
        _ => Err(format!("expected true or false, found {}", quoted(text))),
    }
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub whole: Field<'a>,
    entries: &'a [Entry],
}

impl<'a> Table<'a> {
    pub fn fields(self) -> impl Iterator<Item = Field<'a>> {
        let source = self.whole.source;
        self.entries.iter().map(move |entry| Field { source, key: &entry.key, key_at: entry.at, node: &entry.node })
    }

    /// Refuses every other key, except those that start with `x-`, which are there to hold anchors.
    pub fn allow(self, place: &str, keys: &[&str]) {
        for field in self.fields().filter(|field| !keys.contains(&field.key) && !field.key.starts_with("x-")) {
            let message = format!("unknown key {} in {place}; {}", quoted(field.key), hint(field.key, keys));
            field.source.refuse::<()>(field.key_at, message);
        }
    }

    /// A key with no value counts as left out.
    pub fn get(self, key: &str) -> Option<Field<'a>> {
        self.fields().find(|field| field.key == key && !field.is_null())
    }

    /// Whether the key is there, or a slip for it that [`Self::allow`] has already pointed out.
    pub fn attempts(self, key: &str) -> bool {
        self.fields()
            .any(|field| if field.key == key { !field.is_null() } else { nearest(field.key, &[key]).is_some() })
    }

    pub fn require(self, key: &str, example: &str) -> Option<Field<'a>> {
        self.get(key).or_else(|| {
            let missing = format!("missing key {key:?}; add `{key}: {example}`");
            if self.attempts(key) { None } else { self.whole.source.refuse(self.whole.node.at, missing) }
        })
    }

    pub fn read<T>(self, key: &str, read: impl FnOnce(Field<'a>) -> Option<T>) -> Option<T> {
        self.get(key).and_then(read)
    }

    pub fn list<T>(self, key: &str, read: impl FnMut(Field<'a>) -> Option<T>) -> Vec<T> {
        self.get(key).map(Field::items).unwrap_or_default().into_iter().filter_map(read).collect()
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
