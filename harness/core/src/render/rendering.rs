//! What a chart rendered, as objects, and how two renderings differ.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use regex::Regex;
use serde_json::Value;

use super::neighbours::Links;
use super::path::{split, visit};
use super::pieces::Pieces;
use super::symptom::{RenderCheck, Symptom, dotted};
use crate::evidence::{Object, ObjectRef};
use crate::manifest::{self, ParsedManifest, SyntaxError};

pub(super) const NOT_A_MAP: &str = "a document is not a map";
/// What `toYaml` prints for a value that is not set.
pub(super) const NULL: &str = "null";

/// By the template's path. Renderings share the outputs that they agree in.
#[derive(Debug, Clone, Default)]
pub struct Rendering(pub BTreeMap<Arc<str>, Arc<Output>>);

/// What one template printed.
#[derive(Debug, Clone, Default)]
pub struct Output {
    pub text: Arc<str>,
    pub objects: Vec<Object>,
    pub symptoms: Vec<Symptom>,
    links: OnceLock<Links>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FieldChange {
    pub template: Arc<str>,
    /// As it is afterwards, unless it is gone.
    pub object: ObjectRef,
    /// Empty if the whole object came or went.
    pub pointer: String,
    /// Null where there is nothing.
    pub before: Value,
    pub after: Value,
}

impl Output {
    pub fn read(template: &str, text: Arc<str>) -> Self {
        Self::read_by(template, text, manifest::parse)
    }

    /// The same, and quicker for a text that is much like those before it.
    pub fn read_among(pieces: &mut Pieces, template: &str, text: Arc<str>) -> Self {
        Self::read_by(template, text, |document| pieces.parse(document))
    }

    fn read_by(
        template: &str,
        text: Arc<str>,
        mut parse: impl FnMut(&str) -> Result<ParsedManifest, SyntaxError>,
    ) -> Self {
        static GLUED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^---[ \t]*[^\s#].*").unwrap());
        static GO_LIST: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\[unkind[0-9a-f]{4}1 unkind[0-9a-f]{4}2\]").unwrap());
        let mut output = Self { text: text.clone(), ..Self::default() };
        if template.ends_with("NOTES.txt") {
            return output;
        }
        for document in manifest::documents(&text) {
            let line = |number: usize| document.lines().nth(number - 1).unwrap_or_default().to_owned();
            match parse(document) {
                Ok(parsed) => {
                    let object = Object::from(parsed.value);
                    let mut duplicates = parsed.duplicates;
                    // Where a `---` is missing, each key of the two objects is there twice.
                    if duplicates.iter().any(|duplicate| duplicate.pointer == "/kind") {
                        duplicates.retain(|duplicate| duplicate.pointer == "/kind");
                    }
                    for duplicate in duplicates {
                        let problem = format!("has {} twice", dotted(&duplicate.pointer));
                        let symptom =
                            Symptom::at(RenderCheck::DuplicateKey, template, &object, &duplicate.pointer, &problem);
                        output.symptoms.push(Symptom { excerpt: line(duplicate.line), ..symptom });
                    }
                    output.add(template, object);
                }
                Err(error) => {
                    let symptom = Symptom::new(
                        RenderCheck::Yaml,
                        template,
                        "",
                        format!("it is not valid YAML: {}", error.problem),
                    );
                    // The parser notices a stray word only on the next line.
                    let follows_null = error.line > 1 && line(error.line - 1).trim() == NULL;
                    let excerpt = if follows_null { NULL.into() } else { line(error.line) };
                    output.symptoms.push(Symptom { excerpt, ..symptom });
                }
            }
        }
        if let Some(list) = GO_LIST.find(&text) {
            let problem = format!("it prints a list as `{}`, which YAML reads as one item", list.as_str());
            output.symptoms.push(Symptom {
                excerpt: list.as_str().into(),
                ..Symptom::new(RenderCheck::Garbled, template, "", problem)
            });
        }
        if let Some(glued) = GLUED.find(&text) {
            let symptom = Symptom::new(RenderCheck::Lint, template, "separator", "text is glued to a `---`".into());
            output.symptoms.push(Symptom { excerpt: glued.as_str()[3..].into(), ..symptom });
        }
        output
    }

    pub(super) fn links(&self) -> &Links {
        self.links.get_or_init(|| Links::of(&self.objects))
    }

    /// For each object, what it was in the earlier output.
    pub fn earlier_selves<'a>(&'a self, earlier: &'a Self) -> Vec<Option<&'a Object>> {
        pairs(&earlier.objects, &self.objects).into_iter().take(self.objects.len()).map(|(old, _)| old).collect()
    }

    fn add(&mut self, template: &str, object: Object) {
        static GARBLED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"%!\w?\([\w<]|(?:^|[\s=\[])map\[(?:\]|[\w./-]+:)|\b\d(?:\.\d+)?e\+\d\d\b").unwrap()
        });
        if object.is_null() {
            return;
        }
        if object.kind().ends_with("List") && object.get("items").is_some() {
            return object.list("/items").iter().for_each(|item| self.add(template, item.clone().into()));
        }
        if !object.is_object() {
            let symptom = Symptom::new(RenderCheck::Yaml, template, "", NOT_A_MAP.into());
            return self.symptoms.push(Symptom { excerpt: object.as_str().unwrap_or_default().into(), ..symptom });
        }
        if let Some(missing) = ["kind", "apiVersion"].into_iter().find(|key| !object[key].is_string()) {
            let excerpt = object.as_object().and_then(|map| map.keys().next()).map(|key| format!("{key}:"));
            let symptom =
                Symptom::new(RenderCheck::WrongType, template, missing, format!("a document has no {missing}"));
            return self.symptoms.push(Symptom { excerpt: excerpt.unwrap_or_default(), ..symptom });
        }
        if object.kind() != "CustomResourceDefinition" && GARBLED.is_match(&self.text) {
            visit(&object, &mut String::new(), &mut |field, value| {
                let lines = value.as_str().into_iter().flat_map(str::lines);
                if let Some(line) = lines.into_iter().find(|line| GARBLED.is_match(line)) {
                    let shown: String = line.trim().chars().take(100).collect();
                    let problem = format!("has `{shown}` in {}", dotted(field));
                    let symptom = Symptom::at(RenderCheck::Garbled, template, &object, field, &problem);
                    self.symptoms.push(Symptom { excerpt: line.into(), ..symptom });
                }
            });
        }
        self.objects.push(object);
    }
}

/// The output of `helm template`, by the template that each part came from.
pub fn by_template(printed: &str) -> BTreeMap<String, String> {
    let mut texts = BTreeMap::<String, String>::new();
    for part in format!("\n{printed}").split("\n---\n# Source: ").skip(1) {
        let (source, text) = part.split_once('\n').unwrap_or((part, ""));
        *texts.entry(source.split_once('/').unwrap_or_default().1.into()).or_default() += &format!("---\n{text}\n");
    }
    texts
}

impl Rendering {
    /// Each with its template.
    pub fn objects(&self) -> impl Iterator<Item = (&str, &Object)> {
        self.0.iter().flat_map(|(template, output)| output.objects.iter().map(move |object| (&**template, object)))
    }

    /// The outputs that `earlier` does not share.
    pub fn beyond<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = (&'a Arc<str>, &'a Arc<Output>)> {
        // Both are in order, so one pass over each is enough.
        let mut old = earlier.0.iter().peekable();
        self.0.iter().filter(move |(template, output)| {
            let mut is_shared = false;
            while !is_shared
                && let Some((_, own)) = old.next_if(|(name, own)| Arc::ptr_eq(own, output) || name <= template)
            {
                is_shared = Arc::ptr_eq(own, output);
            }
            !is_shared
        })
    }

    pub fn object(&self, change: &FieldChange) -> Option<&Object> {
        self.0.get(&change.template)?.objects.iter().find(|object| object.reference() == change.object)
    }

    pub fn changes_from(&self, earlier: &Self) -> Vec<FieldChange> {
        let none = Arc::default();
        let gone = earlier.beyond(self).filter(|(template, _)| !self.0.contains_key(*template));
        let gone = gone.map(|(template, _)| (template, &none));
        let mut changes = Vec::new();
        for (template, output) in self.beyond(earlier).chain(gone) {
            let old = earlier.0.get(template).map_or(&[][..], |old| &old.objects);
            for (before, after) in pairs(old, &output.objects) {
                let Some(object) = after.or(before).map(Object::reference) else { continue };
                let [before, after] = [before, after].map(|side| side.map_or(&Value::Null, |object| &**object));
                differences(before, after, String::new(), &mut |pointer, before, after| {
                    let (template, object) = (template.clone(), object.clone());
                    changes.push(FieldChange {
                        template,
                        object,
                        pointer,
                        before: before.clone(),
                        after: after.clone(),
                    });
                });
            }
        }
        changes
    }
}

impl FieldChange {
    pub fn removes_object(&self) -> bool {
        self.pointer.is_empty() && self.after.is_null()
    }

    /// The field's own name.
    pub fn key(&self) -> &str {
        split(&self.pointer).1
    }
}

/// Each object with its later self: of the same name if there is one, or else of the same kind.
fn pairs<'a>(old: &'a [Object], new: &'a [Object]) -> Vec<(Option<&'a Object>, Option<&'a Object>)> {
    let mut left: Vec<&Object> = old.iter().collect();
    let mut take =
        |is_same: &dyn Fn(&Object) -> bool| left.iter().position(|old| is_same(old)).map(|at| left.remove(at));
    let mut pairs: Vec<_> =
        new.iter().map(|new| (take(&|old| old.kind() == new.kind() && old.name() == new.name()), Some(new))).collect();
    for (old, new) in pairs.iter_mut().filter(|(old, _)| old.is_none()) {
        *old = take(&|old| new.is_some_and(|new| new.kind() == old.kind()));
    }
    pairs.extend(left.into_iter().map(|old| (Some(old), None)));
    pairs
}

pub(super) fn differences(before: &Value, after: &Value, at: String, found: &mut impl FnMut(String, &Value, &Value)) {
    match (before, after) {
        (Value::Object(old), Value::Object(new)) => {
            let keys = new.keys().chain(old.keys().filter(|key| !new.contains_key(*key)));
            for key in keys.filter(|key| before[key] != after[key]) {
                differences(&before[key], &after[key], format!("{at}/{}", manifest::escape(key)), found);
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            for index in (0..old.len().max(new.len())).filter(|index| before[index] != after[index]) {
                differences(&before[index], &after[index], format!("{at}/{index}"), found);
            }
        }
        _ if before == after => {}
        _ => found(at, before, after),
    }
}
