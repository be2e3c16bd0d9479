//! Images that are handed to an operator: in a variable, a flag, a ConfigMap or a custom resource.

use std::collections::BTreeMap;

use heck::ToSnakeCase;
use serde_json::Value;

use crate::image;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Handed {
    pub image: String,
    /// The variable, flag or field.
    pub key: String,
    /// The key does not say that this is an image. Taints, volumes and addresses can look like one.
    pub is_guess: bool,
}

/// Those in a field of any shape.
pub fn within(key: &str, value: &Value) -> Vec<Handed> {
    match value {
        Value::String(text) => in_text(key, text),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            in_text(key, &items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
        }
        Value::Array(items) if items.iter().any(|item| item["name"].is_string() && item["value"].is_string()) => {
            let variables = items.iter().filter_map(|item| Some((item["name"].as_str()?.to_owned(), &item["value"])));
            among(variables.collect())
        }
        Value::Array(items) => items.iter().flat_map(|item| within(key, item)).collect(),
        Value::Object(fields) => {
            let parent = key.rsplit('.').next().unwrap_or(key);
            among(fields.iter().map(|(name, field)| (format!("{parent}.{name}"), field)).collect())
        }
        _ => Vec::new(),
    }
}

/// Those in neighbouring settings, of which one may hold the repository and another the tag.
pub fn among(settings: Vec<(String, &Value)>) -> Vec<Handed> {
    let texts = settings.iter().filter_map(|(key, value)| Some((key.to_snake_case(), value.as_str()?)));
    let texts: BTreeMap<String, &str> = texts.filter(|(_, text)| !text.is_empty()).collect();
    let found = |(key, value): &(String, &Value)| match in_parts(key, &texts) {
        Some(handed) => vec![handed],
        None => within(key, value),
    };
    settings.iter().flat_map(found).collect()
}

/// Those in a command line, where one flag may hold the repository and another the tag.
pub fn in_command(line: &str) -> Vec<Handed> {
    let flags = line.split_whitespace().filter(|word| word.starts_with('-')).filter_map(|word| word.split_once('='));
    let flags: Vec<_> = flags.filter(|(_, text)| !text.is_empty()).collect();
    let texts = flags.iter().map(|(key, text)| (key.to_snake_case(), *text)).collect();
    flags.iter().filter_map(|(key, _)| in_parts(key, &texts)).chain(in_text("args", line)).collect()
}

fn in_parts(key: &str, texts: &BTreeMap<String, &str>) -> Option<Handed> {
    let plain_key = key.to_snake_case();
    let repository = texts.get(&plain_key).filter(|name| !has_version(name))?;
    let stem = ["_repository", "_repo", "_name"].iter().find_map(|suffix| plain_key.strip_suffix(suffix));
    let stem = stem.filter(|stem| stem.contains("image")).or(plain_key.ends_with("image").then_some(&plain_key))?;
    let part = |name: &str| texts.get(&format!("{stem}_{name}"));
    let beside = |name: &str| texts.get(&format!("{}{name}", stem.strip_suffix("image")?));

    let stated = part("digest").map(|digest| format!("@{digest}"));
    let stated = stated.or_else(|| part("tag").or(part("version")).or(beside("tag")).map(|tag| format!(":{tag}")));
    let is_guess = stated.is_none();
    let version = stated.or_else(|| beside("version").map(|version| format!(":{version}")))?;
    let registry = part("registry").or(beside("registry")).map(|host| format!("{host}/")).unwrap_or_default();
    let image = format!("{registry}{repository}{version}");
    image::parse(&image).is_ok().then(|| Handed { image, key: key.into(), is_guess })
}

/// Those in a value, a command line or a file of settings, where the word before a name is its key.
fn in_text(key: &str, text: &str) -> Vec<Handed> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words = lines.flat_map(|line| line.split([' ', '\t', '=', ',', '"', '\'', '[', ']', '{', '}']));
    let (mut key, mut found) = (key, Vec::new());
    let mut is_next_to_key = true;
    for word in words.map(|word| word.trim_end_matches(':')).filter(|word| !matches!(*word, "" | "-" | "\\")) {
        if !has_version(word) {
            (key, is_next_to_key) = (word, true);
            continue;
        }
        let plain_key = key.to_snake_case();
        let is_named = plain_key.contains("image") || plain_key.ends_with("img");
        // `redis:7` is an image and `redis:6379` is not, so only the plainest keys tell.
        let is_plainly_named =
            plain_key.ends_with("image") || plain_key.starts_with("related_image") || plain_key.starts_with("images_");
        if (word.contains('/') || (is_plainly_named && is_next_to_key)) && image::parse(word).is_ok() {
            found.push(Handed { image: word.into(), key: key.into(), is_guess: !is_named });
        }
        is_next_to_key = false;
    }
    found
}

/// With no tag or digest, an operator adds its own, and `latest` would be the wrong image to judge.
fn has_version(name: &str) -> bool {
    name.rsplit('/').next().is_some_and(|last| last.contains(':'))
}
