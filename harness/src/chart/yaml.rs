//! The documents and objects in YAML that Helm or kubectl would read.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use unkind_core::chart::objects::is_object;
use unkind_core::evidence::Object;
use unkind_core::manifest;

pub fn read(file: &Path) -> Result<Vec<Value>> {
    let bytes = std::fs::read(file).with_context(|| format!("could not read {}", file.display()))?;
    documents(&String::from_utf8_lossy(&bytes)).with_context(|| format!("{} is not valid YAML", file.display()))
}

/// With lists of objects opened.
pub fn documents(text: &str) -> Result<Vec<Value>> {
    let mut documents = Vec::new();
    for text in manifest::documents(text) {
        let template = text.lines().find_map(|line| line.strip_prefix("# Source: "));
        let mut document =
            manifest::parse(text).with_context(|| format!("in {}", template.unwrap_or("a document")))?.value;
        let is_list = document["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
        match document.get_mut("items").and_then(Value::as_array_mut).filter(|_| is_list) {
            Some(items) => documents.append(items),
            None => documents.push(document),
        }
    }
    Ok(documents)
}

pub fn objects(text: &str) -> Result<Vec<Object>> {
    Ok(documents(text)?.into_iter().filter(is_object).map(Object::from).collect())
}
