//! YAML as a tree that keeps each value's place and spelling, so that `1.10` is not `1.1`.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{DuplicateKeyPolicy, Error, Location, MergeKeyPolicy, NonFiniteFloatPolicy};
use serde_saphyr::{MessageFormatter, Spanned, Tagged, UserMessageFormatter};

use super::{At, limits, quoted};

#[derive(Debug, Clone)]
pub struct YamlNode {
    pub at: At,
    pub value: Value,
}

#[derive(Debug, Clone)]
pub enum Value {
    /// Left out, or already refused. It reads as a blank of any type, and is blamed for nothing more.
    Absent,
    Null,
    Text(String),
    /// A number or a boolean to other readers of YAML, as it was spelt.
    Literal(String),
    List(Vec<YamlNode>),
    Map(Vec<MapEntry>),
}

#[derive(Debug, Clone)]
pub struct MapEntry {
    pub key: String,
    pub at: At,
    pub node: YamlNode,
}

impl YamlNode {
    /// Roughly how many bytes it takes.
    pub fn size(&self) -> usize {
        32 + match &self.value {
            Value::Absent | Value::Null => 0,
            Value::Text(text) | Value::Literal(text) => text.len(),
            Value::List(items) => items.iter().map(Self::size).sum(),
            Value::Map(entries) => entries.iter().map(|entry| 32 + entry.key.len() + entry.node.size()).sum(),
        }
    }

    /// Gives a key of a mapping a new value.
    pub fn set(&mut self, key: &str, value: Value) {
        if let Value::Map(entries) = &mut self.value {
            entries.retain(|entry| entry.key != key);
            entries.push(MapEntry { key: key.to_owned(), at: self.at, node: Self { at: self.at, value } });
        }
    }
}

/// A mistake in the YAML itself.
pub type YamlMistake = (At, String);

/// The documents that are not empty, and the flaws that did not stop the reading.
pub fn parse(text: &str) -> Result<(Vec<YamlNode>, Vec<YamlMistake>), YamlMistake> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: limits::NESTING,
            max_aliases: limits::ALIASES,
            max_nodes: limits::VALUES,
            max_total_scalar_bytes: limits::TEXT_BYTES,
            enforce_alias_anchor_ratio: false,
        },
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        merge_keys: MergeKeyPolicy::AsOrdinary,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        strict_booleans: true,
    };
    let documents: Vec<ParsedYaml> =
        serde_saphyr::from_multiple_with_options(text, options).map_err(|error| explain(&error, text))?;
    let mut builder = Builder { text, flaws: Vec::new() };
    Ok((documents.into_iter().map(|document| builder.node(document)).collect(), builder.flaws))
}

fn place(location: Location) -> At {
    At { line: location.line().max(1) as u32, column: location.column().max(1) as u32 }
}

fn explain(error: &Error, text: &str) -> YamlMistake {
    let at = error.location().map_or(At::START, place);
    let message = match (error.budget_breach(), error.original_error()) {
        (Some(BudgetBreach::Depth { .. }), _) => format!("nested deeper than the limit of {} levels", limits::NESTING),
        (Some(BudgetBreach::Aliases { .. }), _) => format!("more than the limit of {} aliases", limits::ALIASES),
        (Some(_), _) => {
            let limit = format!("{} values or {} MiB", limits::VALUES, limits::TEXT_BYTES >> 20);
            format!("with its aliases written out, the file is past the limit of {limit}")
        }
        (_, Error::RecursiveReferencesRequireWeakTypes { .. }) => "this alias is inside the value that it names".into(),
        (_, error) => format!("not valid YAML: {}{}", UserMessageFormatter.format_message(error), advice(text, at)),
    };
    (at, message)
}

fn advice(text: &str, at: At) -> &'static str {
    let line = text.lines().nth(at.line as usize - 1).unwrap_or_default();
    let mut last_two = text.lines().take(at.line as usize).skip((at.line as usize).saturating_sub(2));
    if line.trim_start_matches(' ').starts_with('\t') {
        "; indent with spaces, not tabs"
    } else if line.starts_with("```") {
        "; remove the Markdown fence"
    } else if last_two.any(|line| line.contains('\u{a0}')) {
        "; this line or the one above has a no-break space, so replace that with a plain one"
    } else if line.contains(['*', '$']) || line.matches(": ").count() > 1 {
        "; quote a value that starts with *, holds \": \", or has ${...} inside brackets or braces"
    } else {
        ""
    }
}

type ParsedYaml = Spanned<Tagged<Shape>>;

/// A value as serde-saphyr hands it over. It has turned a literal into a number, so only the span has the spelling.
enum Shape {
    Null,
    Literal,
    Text(String),
    List(Vec<ParsedYaml>),
    Map(Vec<(ParsedYaml, ParsedYaml)>),
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

struct ShapeVisitor;

macro_rules! visit_literals {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E>(self, _: $type) -> Result<Shape, E> {
            Ok(Shape::Literal)
        }
    )*};
}

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape;

    visit_literals!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any YAML")
    }

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Null)
    }

    fn visit_str<E>(self, text: &str) -> Result<Shape, E> {
        Ok(Shape::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Shape, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Shape::Map)
    }
}

struct Builder<'a> {
    text: &'a str,
    flaws: Vec<YamlMistake>,
}

impl Builder<'_> {
    fn node(&mut self, parsed: ParsedYaml) -> YamlNode {
        let (Tagged(shape, tag), at, span) = (parsed.value, place(parsed.defined), parsed.defined.span());
        // `run: ! grep x` would otherwise lose its `!` without a word.
        if let Some(tag) = tag.filter(|tag| !tag.starts_with("tag:yaml.org,2002:")) {
            self.flaws.push((at, format!("YAML reads {} as a tag; quote a value that starts with !", quoted(&tag))));
        }
        let value = match shape {
            Shape::Null => Value::Null,
            Shape::Text(text) => Value::Text(text),
            Shape::Literal => {
                let [start, length] =
                    [span.byte_offset(), span.byte_len()].map(|bytes| bytes.unwrap_or_default() as usize);
                let spelt = self.text.get(start..start + length).unwrap_or_default();
                Value::Literal(spelt.trim().trim_matches(['"', '\'']).to_owned())
            }
            Shape::List(items) => Value::List(items.into_iter().map(|item| self.node(item)).collect()),
            Shape::Map(pairs) => Value::Map(self.entries(pairs)),
        };
        YamlNode { at, value }
    }

    /// Merged keys come first, so that `env` sees them. Own keys win over them, and an earlier merge over a later.
    fn entries(&mut self, pairs: Vec<(ParsedYaml, ParsedYaml)>) -> Vec<MapEntry> {
        let (mut own, mut merged, mut lines) = (Vec::new(), Vec::new(), HashMap::new());
        for (key, value) in pairs {
            let (YamlNode { at, value: key }, node) = (self.node(key), self.node(value));
            let (Value::Text(key) | Value::Literal(key)) = key else {
                self.flaws.push((at, "a key must be text; quote a value that starts with { or [".to_owned()));
                continue;
            };
            if key == "<<" {
                self.merge(node, &mut merged);
            } else if let Some(line) = lines.get(&key) {
                self.flaws.push((at, format!("duplicate key {}, first on line {line}; keep one", quoted(&key))));
            } else {
                lines.insert(key.clone(), at.line);
                own.push(MapEntry { key, at, node });
            }
        }
        let mut taken: HashSet<_> = lines.into_keys().collect();
        merged.retain(|entry| taken.insert(entry.key.clone()));
        merged.into_iter().chain(own).collect()
    }

    fn merge(&mut self, source: YamlNode, merged: &mut Vec<MapEntry>) {
        match source.value {
            Value::Map(entries) => merged.extend(entries),
            Value::List(sources) => sources.into_iter().for_each(|source| self.merge(source, merged)),
            _ => self.flaws.push((source.at, "<< takes a mapping or a list of them, as in `<<: *name`".to_owned())),
        }
    }
}
