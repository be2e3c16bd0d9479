//! Values as one line of YAML, to paste into a suite.

use serde::Serialize;

use super::yaml::{self, Value, YamlNode};

/// Any text as a YAML value on one line, quoted unless it is plainly a word.
pub fn yaml_text(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && is_plain(text)
        && !["true", "false"].contains(&text.to_ascii_lowercase().as_str());
    if is_word { text.to_owned() } else { json(&text) }
}

/// Whether a suite reads it back unquoted.
fn is_plain(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        && !text.eq_ignore_ascii_case("null")
}

/// JSON is YAML, but for a few characters that YAML wants escaped.
fn json(value: &impl Serialize) -> String {
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => format!("\\u{:04x}", c as u32),
        _ => c.to_string(),
    };
    serde_json::to_string(value).expect("a suite's keys are text").chars().map(escape).collect()
}

/// The value as a suite would hold it, with its keys in the order of their fields.
pub fn tree(value: &impl Serialize) -> YamlNode {
    yaml::parse(&json(value)).expect("JSON is YAML").0.remove(0)
}

/// `None` for what a suite leaves out: nothing, and an empty list.
pub fn line(node: &YamlNode) -> Option<String> {
    match &node.value {
        Value::Absent | Value::Null => None,
        Value::Text(text) | Value::Literal(text) => Some(if is_plain(text) { text.clone() } else { json(text) }),
        Value::List(items) if items.len() < 2 => line(items.first()?),
        Value::List(items) => Some(format!("[{}]", items.iter().filter_map(line).collect::<Vec<_>>().join(", "))),
        Value::Map(entries) => {
            let pairs = entries.iter().filter_map(|entry| Some(format!("{}: {}", entry.key, line(&entry.node)?)));
            Some(format!("{{{}}}", pairs.collect::<Vec<_>>().join(", ")))
        }
    }
}
