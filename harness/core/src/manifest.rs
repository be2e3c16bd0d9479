//! YAML as Helm and kubectl read it: libyaml's grammar, the scalars of YAML 1.1, and Helm's way to part documents.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use libyaml_safer::{Event, EventData, Parser, ScalarStyle, Scanner, Token, TokenData};
use regex::Regex;
use serde_json::{Map, Value};

const MAX_DEPTH: usize = 200;
/// How many values the aliases of one document may stand for.
const MAX_ALIASED: usize = 1_000_000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ParsedManifest {
    pub value: Value,
    /// Helm and kubectl keep the last of each. Flux and kustomize refuse the document.
    pub duplicates: Vec<DuplicateKey>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DuplicateKey {
    /// A JSON pointer, which ends in the key.
    pub pointer: String,
    pub line: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct SyntaxError {
    /// From 1, within the document.
    pub line: usize,
    pub problem: String,
}

/// The documents that are not blank. As in Helm, a `---` also parts two when text is glued to its end.
pub fn documents(text: &str) -> impl Iterator<Item = &str> {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    text.strip_prefix("---").unwrap_or(text).split("\n---").map(str::trim_start).filter(|part| !part.is_empty())
}

/// Reads the first document of `text`, which is null if there are only comments.
pub fn parse(text: &str) -> Result<ParsedManifest, SyntaxError> {
    // The parser panics on a block scalar that no line break ends.
    let ended = format!("{}\n", text.strip_suffix('\n').unwrap_or(text));
    ManifestReader::new(&with_tags_apart(&ended)).document()
}

/// The parser also panics on a comma that touches a tag, as in `[!a, b]`. The same letters in a scalar must stay.
fn with_tags_apart(text: &str) -> Cow<'_, str> {
    static BEFORE_COMMA: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\B![^\s,]*),").unwrap());
    let Cow::Owned(apart) = BEFORE_COMMA.replace_all(text, "$1 ,") else { return text.into() };
    let mut scanner = Scanner::new();
    scanner.set_input(apart.as_bytes());
    let is_before_comma = |token: Token| {
        let rest = apart.get(token.end_mark.index as usize..).unwrap_or_default();
        matches!(token.data, TokenData::Tag { .. }) && rest.starts_with(" ,")
    };
    if scanner.any(|token| token.map_or(true, is_before_comma)) { apart.into() } else { text.into() }
}

/// A key as one step of a JSON pointer.
pub fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

struct ManifestReader<'a> {
    parser: Parser<&'a [u8]>,
    /// Each with the number of values in it.
    anchors: HashMap<String, (Value, usize)>,
    place: Vec<String>,
    duplicates: Vec<DuplicateKey>,
    values: usize,
    aliased: usize,
}

impl<'a> ManifestReader<'a> {
    fn new(text: &'a str) -> Self {
        let mut parser = Parser::new();
        parser.set_input(text.as_bytes());
        Self { parser, anchors: HashMap::new(), place: Vec::new(), duplicates: Vec::new(), values: 0, aliased: 0 }
    }

    fn next(&mut self) -> Result<Event, SyntaxError> {
        self.parser.parse().map_err(|error| SyntaxError {
            line: error.problem_mark().map_or(1, |mark| mark.line as usize + 1),
            problem: error.problem().into(),
        })
    }

    fn document(mut self) -> Result<ParsedManifest, SyntaxError> {
        loop {
            let event = self.next()?;
            match event.data {
                EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {}
                EventData::StreamEnd => return Ok(ParsedManifest::default()),
                _ => return Ok(ParsedManifest { value: self.node(event)?, duplicates: self.duplicates }),
            }
        }
    }

    fn node(&mut self, event: Event) -> Result<Value, SyntaxError> {
        let line = event.start_mark.line as usize + 1;
        let refuse = |problem: String| Err(SyntaxError { line, problem });
        if self.place.len() > MAX_DEPTH {
            return refuse(format!("nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        let values_before = self.values;
        self.values += 1;
        let (anchor, value) = match event.data {
            EventData::Alias { anchor } => {
                let Some((value, size)) = self.anchors.get(&anchor) else {
                    return refuse(format!("unknown anchor '{anchor}' referenced"));
                };
                self.values += size;
                self.aliased += size;
                if self.aliased > MAX_ALIASED {
                    return refuse(format!("its aliases stand for more than the limit of {MAX_ALIASED} values"));
                }
                (None, value.clone())
            }
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let is_typed = tag.map_or(style == ScalarStyle::Plain, |tag| {
                    ["int", "float", "bool", "null"].iter().any(|name| tag == format!("tag:yaml.org,2002:{name}"))
                });
                (anchor, if is_typed { plain_scalar(value) } else { Value::String(value) })
            }
            EventData::SequenceStart { anchor, .. } => (anchor, self.list()?),
            EventData::MappingStart { anchor, .. } => (anchor, self.map()?),
            _ => return refuse("did not find expected node content".into()),
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, (value.clone(), self.values - values_before));
        }
        Ok(value)
    }

    fn child(&mut self, step: String, event: Event) -> Result<(String, Value), SyntaxError> {
        self.place.push(step);
        let value = self.node(event)?;
        Ok((self.place.pop().unwrap_or_default(), value))
    }

    fn list(&mut self) -> Result<Value, SyntaxError> {
        let mut items = Vec::new();
        loop {
            let event = self.next()?;
            if matches!(event.data, EventData::SequenceEnd) {
                return Ok(Value::Array(items));
            }
            items.push(self.child(items.len().to_string(), event)?.1);
        }
    }

    fn map(&mut self) -> Result<Value, SyntaxError> {
        let mut entries = Map::new();
        let mut merged_keys = Vec::new();
        loop {
            let event = self.next()?;
            if matches!(event.data, EventData::MappingEnd) {
                return Ok(Value::Object(entries));
            }
            let line = event.start_mark.line as usize + 1;
            let key = match self.child(String::new(), event)?.1 {
                Value::String(key) => key,
                key @ (Value::Bool(_) | Value::Number(_)) => key.to_string(),
                key => return Err(SyntaxError { line, problem: format!("invalid map key: {key}") }),
            };
            let event = self.next()?;
            let (key, value) = self.child(key, event)?;
            if key == "<<" {
                let merged = merged_entries(value)
                    .ok_or(SyntaxError { line, problem: "map merge requires map or sequence of maps".into() })?;
                merged_keys.extend(merged.keys().cloned());
                entries.extend(merged);
                continue;
            }
            if entries.contains_key(&key) && !merged_keys.contains(&key) {
                let pointer = self.place.iter().chain([&key]).map(|step| format!("/{}", escape(step))).collect();
                self.duplicates.push(DuplicateKey { pointer, line });
            }
            entries.insert(key, value);
        }
    }
}

/// What `<<` brings in. Of several maps, the first wins.
fn merged_entries(source: Value) -> Option<Map<String, Value>> {
    match source {
        Value::Object(entries) => Some(entries),
        Value::Array(sources) => {
            let maps: Option<Vec<_>> = sources.into_iter().rev().map(merged_entries).collect();
            Some(maps?.into_iter().flatten().collect())
        }
        _ => None,
    }
}

fn plain_scalar(text: String) -> Value {
    match text.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Value::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Value::Bool(false),
        _ => number(&text).unwrap_or(Value::String(text)),
    }
}

fn number(text: &str) -> Option<Value> {
    static FLOAT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$").unwrap());
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return None;
    }
    let text = text.replace('_', "");
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
    let (radix, digits) = match unsigned.get(..2) {
        Some("0x" | "0X") => (16, &unsigned[2..]),
        Some("0o" | "0O") => (8, &unsigned[2..]),
        Some("0b" | "0B") => (2, &unsigned[2..]),
        _ => (if unsigned.starts_with('0') { 8 } else { 10 }, unsigned),
    };
    if let Some(whole) = i64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['-', '+'])) {
        return Some(Value::from(if text.starts_with('-') { -whole } else { whole }));
    }
    let float: f64 = text.parse().ok().filter(|float: &f64| float.is_finite() && FLOAT.is_match(&text))?;
    // Go writes a whole float without a fraction on the way to JSON, so `1e+06` is a good integer.
    Some(if float.fract() == 0.0 && float.abs() < 9e18 { Value::from(float as i64) } else { Value::from(float) })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn value(text: &str) -> Value {
        parse(text).unwrap().value
    }

    #[test]
    fn plain_scalars_are_those_of_yaml_1_1() {
        let read = value("[yes, 'yes', Off, ~, 0644, 0x1F, 1_000, 1e+06, 1.10, 089, 1.2.3, 12:30, !!str 5, --1]");
        assert_eq!(
            read,
            json!([true, "yes", false, null, 420, 31, 1000, 1000000, 1.1, 89, "1.2.3", "12:30", "5", "--1"])
        );
    }

    #[test]
    fn what_only_libyaml_allows_is_read() {
        assert_eq!(value("data:\n  a:\n  |\n    text"), json!({"data": {"a": "text\n"}}));
        assert_eq!(value("a:\n  args: [\n\"x\"\n]\n  b: \"one\ntwo\""), json!({"a": {"args": ["x"], "b": "one two"}}));
    }

    #[test]
    fn a_duplicate_key_is_noted_and_the_last_wins_but_a_merged_one_is_no_duplicate() {
        let parsed = parse("a: &a {x: 1, z: 1}\nb:\n- <<: *a\n  x: 2\n  k/l: 1\n  k/l: 2\n").unwrap();
        assert_eq!(parsed.value["b"], json!([{"x": 2, "z": 1, "k/l": 2}]));
        assert_eq!(parsed.duplicates, [DuplicateKey { pointer: "/b/0/k~1l".into(), line: 6 }]);
    }

    #[test]
    fn documents_part_where_helm_parts_them() {
        let parts: Vec<_> = documents("\n---\na: 1\n---b: 2\n---\n\n---\nc: |\n  ---\n").collect();
        assert_eq!(parts, ["a: 1", "b: 2", "c: |\n  ---\n"]);
        assert_eq!(value("# nothing"), Value::Null);
    }

    #[test]
    fn a_mistake_has_its_line_and_helms_words() {
        let error = parse("a: 1\nb: c: d\n").unwrap_err();
        assert_eq!(error.to_string(), "line 2: mapping values are not allowed in this context");
    }

    #[test]
    fn a_comma_may_touch_a_tag_and_text_that_looks_so_is_kept() {
        assert_eq!(value("é: [!a, b]"), json!({"é": ["", "b"]}));
        assert_eq!(value("a: ['[!a, b]', !!str 1, c !d, e]"), json!({"a": ["[!a, b]", "1", "c !d", "e"]}));
    }

    #[test]
    fn aliases_and_depth_have_limits() {
        let levels = (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)));
        let bomb = format!("a0: &a0 x\n{}", levels.collect::<String>());
        assert!(parse(&bomb).unwrap_err().problem.contains("limit"));
        assert!(parse(&"[".repeat(500)).unwrap_err().problem.contains("limit"));
    }
}
