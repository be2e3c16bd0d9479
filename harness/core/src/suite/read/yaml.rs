//! YAML as a tree that keeps each value's place and spelling, so that `1.10` is not `1.1`.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle};

use crate::suite::limits;
use crate::suite::problem::{At, quoted};

#[derive(Debug, Clone)]
pub struct Node {
    pub at: At,
    pub value: Value,
}

#[derive(Debug, Clone)]
pub enum Value {
    Null,
    /// `plain` text has no quotes, so other readers may take it for a number or a boolean.
    Text {
        text: Rc<str>,
        plain: bool,
    },
    List(Rc<[Node]>),
    Map(Rc<[Entry]>),
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub key: Rc<str>,
    pub at: At,
    pub node: Node,
}

/// A mistake in the YAML itself.
pub type Flaw = (At, String);

/// How large a tree is with its aliases written out.
#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    pub values: usize,
    pub bytes: usize,
}

impl Size {
    /// Roughly, in bytes.
    pub fn in_memory(self) -> usize {
        self.bytes + 32 * self.values
    }
}

pub struct Tree {
    /// The documents that are not empty.
    pub documents: Vec<Node>,
    pub size: Size,
    /// Those that did not stop the reading.
    pub flaws: Vec<Flaw>,
}

pub fn parse(text: &str) -> Result<Tree, Flaw> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut builder = Builder::default();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let at = place(error.marker());
            (at, format!("not valid YAML: {}{}", error.info(), advice(text, at)))
        })?;
        builder.take(event, place(&span.start))?;
    }
    let Builder { mut finished, size, flaws, .. } = builder;
    finished.retain(|node| !matches!(node.value, Value::Null));
    Ok(Tree { documents: finished, size, flaws })
}

fn place(marker: &Marker) -> At {
    At { line: marker.line() as u32, column: marker.col() as u32 + 1 }
}

fn advice(text: &str, at: At) -> &'static str {
    let line = text.lines().nth((at.line as usize).saturating_sub(1)).unwrap_or_default();
    if line.trim_start_matches(' ').starts_with('\t') {
        "; indent with spaces, not tabs"
    } else if line.starts_with("```") {
        "; remove the Markdown fence"
    } else if text
        .lines()
        .take(at.line as usize)
        .skip((at.line as usize).saturating_sub(2))
        .any(|line| line.contains('\u{a0}'))
    {
        "; this line or the one above has a no-break space, so replace that with a plain one"
    } else if line.contains(['*', '$']) || line.matches(": ").count() > 1 {
        "; quote a value that starts with *, holds \": \", or has ${...} inside brackets or braces"
    } else {
        ""
    }
}

/// A list or mapping whose end has not come yet.
struct Open {
    at: At,
    anchor: usize,
    /// Where its children start in [`Builder::finished`].
    first: usize,
    size_before: Size,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    finished: Vec<Node>,
    anchors: HashMap<usize, (Value, Size)>,
    aliases: usize,
    size: Size,
    flaws: Vec<Flaw>,
}

impl Builder {
    fn take(&mut self, event: Event<'_>, at: At) -> Result<(), Flaw> {
        // `run: ! grep x` would otherwise lose its `!` without a word.
        if let Some(tag) = event.tag().filter(|tag| tag.is_custom()) {
            let message = format!("YAML reads {} as a tag; quote a value that starts with !", quoted(&tag.original()));
            self.flaws.push((at, message));
        }
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let size = Size { values: 1, bytes: value.len() };
                self.grow(size, at)?;
                let plain = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none();
                let null = plain && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                let value = if null { Value::Null } else { Value::Text { text: value.into(), plain } };
                self.finish(Node { at, value }, anchor_id, size);
            }
            Event::Alias { anchor_id, .. } => {
                self.aliases += 1;
                if self.aliases > limits::ALIASES {
                    return Err((at, format!("more than the limit of {} aliases", limits::ALIASES)));
                }
                let anchored = self.anchors.get(&anchor_id).cloned();
                let (value, size) = anchored.ok_or((at, "this alias is inside the value that it names".to_owned()))?;
                self.grow(size, at)?;
                self.finished.push(Node { at, value });
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                if self.open.len() == limits::NESTING {
                    return Err((at, format!("nested deeper than the limit of {} levels", limits::NESTING)));
                }
                self.open.push(Open { at, anchor: anchor_id, first: self.finished.len(), size_before: self.size });
                self.grow(Size { values: 1, bytes: 0 }, at)?;
            }
            Event::SequenceEnd { .. } => self.close(|_, children| Value::List(children.into())),
            Event::MappingEnd { .. } => self.close(Self::mapping),
            _ => {}
        }
        Ok(())
    }

    fn grow(&mut self, by: Size, at: At) -> Result<(), Flaw> {
        self.size = Size { values: self.size.values + by.values, bytes: self.size.bytes + by.bytes };
        if self.size.values > limits::VALUES || self.size.bytes > limits::TEXT_BYTES {
            let limit = format!("{} values or {} MiB", limits::VALUES, limits::TEXT_BYTES >> 20);
            return Err((at, format!("with its aliases written out, the file is past the limit of {limit}")));
        }
        Ok(())
    }

    fn finish(&mut self, node: Node, anchor: usize, size: Size) {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.value.clone(), size));
        }
        self.finished.push(node);
    }

    fn close(&mut self, build: impl FnOnce(&mut Self, Vec<Node>) -> Value) {
        let Some(Open { at, anchor, first, size_before }) = self.open.pop() else { return };
        let children = self.finished.split_off(first);
        let size = Size { values: self.size.values - size_before.values, bytes: self.size.bytes - size_before.bytes };
        let value = build(self, children);
        self.finish(Node { at, value }, anchor, size);
    }

    /// A mapping's own keys win over merged ones, and an earlier merge wins over a later.
    fn mapping(&mut self, children: Vec<Node>) -> Value {
        let (mut own, mut merged) = (Vec::new(), Vec::new());
        let mut lines: HashMap<Rc<str>, u32> = HashMap::new();
        for [key, node] in children.as_chunks().0 {
            match &key.value {
                Value::Text { text, plain: true } if &**text == "<<" => self.merge(node, &mut merged),
                Value::Text { text, .. } => match lines.get(text) {
                    Some(line) => {
                        let message = format!("duplicate key {}, first on line {line}; keep one", quoted(text));
                        self.flaws.push((key.at, message));
                    }
                    None => {
                        lines.insert(text.clone(), key.at.line);
                        own.push(Entry { key: text.clone(), at: key.at, node: node.clone() });
                    }
                },
                _ => self.flaws.push((key.at, "a key must be text; quote a value that starts with { or [".to_owned())),
            }
        }
        let mut taken: HashSet<_> = lines.into_keys().collect();
        merged.retain(|entry| taken.insert(entry.key.clone()));
        Value::Map(merged.into_iter().chain(own).collect())
    }

    fn merge(&mut self, source: &Node, merged: &mut Vec<Entry>) {
        let sources = match &source.value {
            Value::List(sources) => sources,
            _ => std::slice::from_ref(source),
        };
        for source in sources {
            match &source.value {
                Value::Map(entries) => merged.extend_from_slice(entries),
                _ => self.flaws.push((source.at, "<< takes a mapping or a list of them, as in `<<: *name`".to_owned())),
            }
        }
    }
}
