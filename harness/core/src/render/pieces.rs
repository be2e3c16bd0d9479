//! Reading thousands of YAML documents that differ in a few lines each.
//!
//! A document is cut where its indentation shows the entries of a map or a list, and libyaml reads only the pieces that
//! it has not read before. Whatever does not come apart cleanly, as with an alias or a mistake, is read whole.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::manifest::{self, ParsedManifest, SyntaxError};

/// In lines. A shorter entry is not cut, and a longer one is not kept, since only its pieces will come again.
const SHORTEST_CUT: usize = 8;
const LONGEST_KEPT: usize = 40;
const MAX_DEPTH: usize = 8;
/// Of text. What is read from it takes about twenty times as much.
const MAX_KEPT_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct Pieces {
    /// A tree, since comparing long texts is far quicker than hashing them.
    known: BTreeMap<String, Value>,
    bytes: usize,
}

/// One that is neither blank nor a comment.
#[derive(Clone, Copy)]
struct Line {
    indent: usize,
    /// Where its text starts in the document, after the indent.
    start: usize,
    is_item: bool,
}

/// Some lines of a document, with all that follows them up to `end`.
struct LineSpan<'a> {
    document: &'a str,
    lines: &'a mut [Line],
    end: usize,
    depth: usize,
}

impl Pieces {
    /// The same as [`manifest::parse`].
    pub fn parse(&mut self, document: &str) -> Result<ParsedManifest, SyntaxError> {
        if self.bytes > MAX_KEPT_BYTES {
            *self = Self::default();
        }
        let value = lines(document)
            .and_then(|mut lines| self.block(LineSpan { document, lines: &mut lines, end: document.len(), depth: 0 }));
        value.map_or_else(|| manifest::parse(document), |value| Ok(ParsedManifest { value, duplicates: Vec::new() }))
    }

    /// A map or a list.
    fn block(&mut self, span: LineSpan) -> Option<Value> {
        let LineSpan { document, mut lines, end, depth } = span;
        let first = *lines.first()?;
        let (mut items, mut entries) = (Vec::new(), Map::new());
        while let Some(head) = lines.first() {
            let is_key = document.as_bytes()[head.start].is_ascii_alphanumeric();
            if head.indent != first.indent || !(if first.is_item { head.is_item } else { is_key }) {
                return None;
            }
            // A key's list need not be indented.
            let is_within =
                |line: &Line| line.indent > first.indent || (is_key && line.is_item && line.indent == first.indent);
            let length = lines[1..].iter().position(|line| !is_within(line)).map_or(lines.len(), |inner| inner + 1);
            let (own, rest) = lines.split_at_mut(length);
            let end = rest.first().map_or(end, |next| next.start - next.indent);
            match self.entry(LineSpan { document, lines: own, end, depth })? {
                Value::Array(item) if first.is_item => items.extend(item),
                Value::Object(entry) if is_key => {
                    let (key, value) = entry.into_iter().next()?;
                    entries.insert(key, value).is_none().then_some(())?;
                }
                _ => return None,
            }
            lines = rest;
        }
        Some(if first.is_item { Value::Array(items) } else { Value::Object(entries) })
    }

    /// A map of one key, or a list of one item.
    fn entry(&mut self, span: LineSpan) -> Option<Value> {
        let head = span.lines[0];
        let text = " ".repeat(head.indent) + &span.document[head.start..span.end];
        if let Some(known) = self.known.get(&text) {
            return Some(known.clone());
        }
        let length = span.lines.len();
        let first_line = text[head.indent..].lines().next()?;
        let is_cut = length >= SHORTEST_CUT && span.depth < MAX_DEPTH;
        let inner = LineSpan { depth: span.depth + 1, ..span };
        let (value, is_kept) = if is_cut && first_line.strip_prefix("- ").is_some_and(is_key_line) {
            inner.lines[0] = Line { indent: head.indent + 2, start: head.start + 2, is_item: false };
            (Value::Array(vec![self.block(inner)?]), length <= LONGEST_KEPT)
        } else if is_cut && is_key_line(first_line) && first_line.ends_with(':') && !first_line.contains(' ') {
            let key_end = head.start + first_line.len();
            let (key_line, lines) = inner.lines.split_at_mut(1);
            let mut entry = self.entry(LineSpan { lines: key_line, end: key_end, ..inner })?;
            *entry.as_object_mut()?.values_mut().next()? = self.block(LineSpan { lines, ..inner })?;
            (entry, length <= LONGEST_KEPT)
        } else {
            (manifest::parse(&text).ok().filter(|parsed| parsed.duplicates.is_empty())?.value, true)
        };
        if is_kept {
            self.bytes += text.len();
            self.known.insert(text, value.clone());
        }
        Some(value)
    }
}

fn is_key_line(line: &str) -> bool {
    line.starts_with(|first: char| first.is_ascii_alphabetic()) && line.contains(':')
}

/// None if the document has tabs, control characters or other line breaks than `\n`, where YAML has rules of its own.
fn lines(document: &str) -> Option<Vec<Line>> {
    static UNUSUAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\p{Cc}\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}--\n]").unwrap());
    if UNUSUAL.is_match(document) {
        return None;
    }
    let (mut lines, mut offset) = (Vec::new(), 0);
    for line in document.as_bytes().split_inclusive(|byte| *byte == b'\n') {
        let text = line.trim_ascii_start();
        let indent = line.len() - text.len();
        if !matches!(text, [] | [b'#', ..]) {
            lines.push(Line {
                indent,
                start: offset + indent,
                is_item: matches!(text, [b'-'] | [b'-', b' ' | b'\n', ..]),
            });
        }
        offset += line.len();
    }
    Some(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OBJECT: &str = "kind: Pod\n# A comment.\nspec:\n  containers:\n  - name: a\n    args:\n      - one\n      - |\n        \
        two\n\n        # three\n    env:\n    - name: A\n      value: \"b\n        c\"\n    - name: B\n    ports: [1,\n      2]\n    \
        x: 1\n    z: 2\n  - name: b\n  on: yes\n  text: |+\n    a: b\n\n  last:\n    plain\n    words\n";

    #[test]
    fn a_document_that_differs_in_one_line_is_not_read_again_whole() {
        let mut pieces = Pieces::default();
        assert_eq!(pieces.parse(OBJECT), manifest::parse(OBJECT));
        assert!(pieces.known.contains_key("    x: 1\n"));
        pieces.known.insert("    z: 2\n".into(), serde_json::json!({"z": "kept"}));
        let changed = pieces.parse(&OBJECT.replace("x: 1", "x: 3")).unwrap().value;
        assert_eq!(changed["spec"]["containers"][0]["x"], 3);
        assert_eq!(changed["spec"]["containers"][0]["z"], "kept");
    }

    #[test]
    fn however_a_document_is_damaged_its_pieces_give_what_the_whole_gives() {
        let slips =
            [" ", "  ", "\n", "- ", ": ", "\"", "#", "|", "&a ", "*a", "[", "\t", "\r", "x: 1\n", "<<: {k: 1}\n", "? "];
        let (mut random, mut pieces) = (fastrand::Rng::with_seed(1), Pieces::default());
        for _ in 0..2000 {
            let mut text = OBJECT.to_owned();
            for _ in 0..random.usize(1..3) {
                let at = random.usize(..text.len() - 3);
                text.replace_range(
                    at..at + random.usize(..3),
                    if random.bool() { "" } else { slips[random.usize(..slips.len())] },
                );
            }
            assert_eq!(pieces.parse(&text), manifest::parse(&text), "{text}");
        }
    }
}
