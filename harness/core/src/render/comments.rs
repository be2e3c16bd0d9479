//! What the text of values.yaml has beyond its values: lines, anchors, and examples in comments.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::path::{PathStep, ValuePath};
use crate::manifest;

#[derive(Debug, Default)]
pub struct Comments {
    pub examples: BTreeMap<ValuePath, Value>,
    pub lines: BTreeMap<ValuePath, u32>,
    /// Values that others repeat through an alias.
    pub anchored: BTreeSet<ValuePath>,
    /// Values whose comments say that they are no longer used.
    pub retired: BTreeSet<ValuePath>,
    /// The lines that hold a template action, in a value or in an example.
    pub actions: String,
}

static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"^( *)["']?([\w./-]+)["']?:(?:\s+(.*))?$"#).unwrap());
static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^( *)#+(.*)$").unwrap());
static YAML: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"^ *(- |["']?[a-zA-Z][\w./-]*["']?:( |$))"#).unwrap());
static PROSE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^ *(refs?|see|notes?|e\.?g\.?|ex|examples?|todo|warning|docs?|default|usage|info):").unwrap()
});
static RETIRED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)deprecated|unused|not used|no longer|no effect|ignored|obsolete").unwrap());

/// The last key before a comment.
#[derive(Default)]
struct CommentPlace {
    /// With those of the sections that it is in, and the indent of each.
    keys: Vec<(usize, String)>,
    is_empty: bool,
    line: usize,
}

impl CommentPlace {
    fn path(&self, within_indent: usize) -> ValuePath {
        let keys = self.keys.iter().filter(|(indent, _)| *indent < within_indent);
        ValuePath(keys.map(|(_, key)| PathStep::Key(key.clone())).collect())
    }
}

pub fn read(text: &str) -> Comments {
    let mut comments = Comments::default();
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    let (mut place, mut index) = (CommentPlace::default(), 0);
    while let Some(line) = lines.get(index) {
        let example = example_at(&lines[index..]);
        if let Some(key) = KEY.captures(line) {
            let (indent, rest) = (key[1].len(), key.get(3).map_or("", |rest| rest.as_str()));
            place.keys.retain(|(outer, _)| *outer < indent);
            place.keys.push((indent, key[2].into()));
            place.is_empty = ["", "{}", "[]", "~", "null"].contains(&rest.split('#').next().unwrap_or_default().trim());
            place.line = index;
            let path = place.path(usize::MAX);
            let mut remarks = lines[..index].iter().rev().take_while(|line| COMMENT.is_match(line)).chain([line]);
            comments.retired.extend(remarks.any(|remark| RETIRED.is_match(remark)).then(|| path.clone()));
            comments.anchored.extend(rest.starts_with('&').then(|| path.clone()));
            comments.lines.entry(path).or_insert(index as u32 + 1);
        } else if ["{}", "[]"].contains(&line.trim()) {
            place.line = index;
        } else if let Ok(parsed) = manifest::parse(&example.join("\n")) {
            // A space usually follows the `#`, and is no indent.
            let indent = example.first().map_or(0, |first| first.len() - first.trim_start().len()).saturating_sub(1);
            let is_within = parsed.value.is_array() || place.keys.last().is_some_and(|(own, _)| indent > *own);
            comments.add(parsed.value, &place, indent, index == place.line + 1 && is_within);
        }
        index += example.len().max(1);
    }
    comments.actions = lines.into_iter().filter(|line| line.contains("{{") || line.contains(".Values")).collect();
    comments
}

/// The comments that start here and read as YAML, without their `#`.
fn example_at(lines: &[&str]) -> Vec<String> {
    let mut example: Vec<String> = Vec::new();
    let indent = |line: &str| line.len() - line.trim_start().len();
    for comment in lines.iter().map_while(|line| COMMENT.captures(line)) {
        let line = format!("{}{}", &comment[1], &comment[2]);
        let continues = example.first().is_some_and(|first| indent(&line) > indent(first));
        let goes_out = example.first().is_some_and(|first| indent(&line) < indent(first));
        if goes_out || !(continues || (YAML.is_match(&line) && !PROSE.is_match(&line))) {
            break;
        }
        example.push(line);
    }
    example
}

impl Comments {
    fn add(&mut self, example: Value, place: &CommentPlace, indent: usize, is_within_key: bool) {
        let before = place.path(usize::MAX);
        let repeats_key = example.get(before.last_key()).is_some();
        if is_within_key && place.is_empty && !repeats_key && !example.is_null() {
            self.examples.entry(before).or_insert(example);
        } else if let Value::Object(entries) = example {
            let section = if repeats_key { before.parent() } else { place.path(indent) };
            for (key, value) in entries.into_iter().filter(|(_, value)| !value.is_null()) {
                self.examples.entry(section.key(&key)).or_insert(value);
            }
        }
    }
}
