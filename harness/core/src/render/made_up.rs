//! Values that are made up, in the shape that the chart seems to expect.

use serde_json::{Map, Value, json};

use super::RenderPlan;
use super::case::{Choice, Form, Origin, marker};
use super::path::{PathStep, ValuePath, entries, find, is_listed, is_truthy, words};
use super::template::{Read, Reads, Use};

const MAX_DEPTH: usize = 12;

impl RenderPlan {
    fn is_used(&self, path: &ValuePath, is_that: impl Fn(&Use) -> bool) -> bool {
        self.usage.as_entry_too(path).any(|read| is_that(&read.how))
    }

    pub(super) fn is_passed_to(&self, path: &ValuePath, functions: &[&str]) -> bool {
        self.is_used(path, |how| matches!(how, Use::Passed(function) if functions.contains(&function.as_str())))
    }

    pub(super) fn is_dumped(&self, path: &ValuePath) -> bool {
        self.is_used(path, |how| *how == Use::Dumped)
    }

    pub(super) fn is_compared(&self, path: &ValuePath) -> bool {
        self.is_used(path, |how| matches!(how, Use::Compared(_)))
    }

    fn has_fields(&self, path: &ValuePath) -> bool {
        self.usage.node(path).is_some_and(|node| node.below.keys().any(|step| matches!(step, PathStep::Key(_))))
    }

    /// A commented example, unless it is of a shape that the templates cannot take, and so is for another key.
    pub(super) fn example(&self, path: &ValuePath) -> Option<&Value> {
        let example = self.chart.comments.examples.get(path).filter(|example| is_truthy(example))?;
        let takes_collection = self.usage.at(path).is_empty()
            || self.has_fields(path)
            || self.is_passed_to(path, &["join", "merge"])
            || self.is_used(path, |how| matches!(how, Use::Dumped | Use::Ranged { .. }));
        (takes_collection == (example.is_array() || example.is_object())).then_some(example)
    }

    /// What the example of a list or a section shows for a value within it.
    fn part_of_example(&self, path: &ValuePath) -> Option<&Value> {
        let within = |length| find(&path.0[length..], self.chart.comments.examples.get(&path.prefix(length))?);
        (1..path.0.len()).rev().find_map(within).filter(|part| is_truthy(part))
    }

    /// The shapes that the value may have, the likeliest first.
    pub(super) fn forms(&self, path: &ValuePath) -> Vec<Form> {
        use Form::*;
        let default = path.find(&self.chart.values).unwrap_or(&Value::Null);
        let example = self.example(path).or_else(|| self.part_of_example(path));
        let schema = &self.chart.schema_of(path)["type"];
        let stated = match schema.as_str().or(schema[0].as_str()) {
            Some("array") => json!([]),
            Some("object") => json!({}),
            Some("boolean") => json!(false),
            Some("integer" | "number") => json!(0),
            _ => Value::Null,
        };
        let is_collection = |value: &&Value| value.is_array() || value.is_object();
        let model = Some(default).filter(|default| is_truthy(default));
        let model = model.or(example.filter(|example| is_collection(example) || !is_collection(&default)));
        let model = model.unwrap_or(if default.is_null() { &stated } else { default });

        let is_ranged = self.is_used(path, |how| matches!(how, Use::Ranged { .. }));
        let is_dumped = self.is_dumped(path);
        let is_text = self.is_passed_to(path, &["indent"]) && !is_dumped;
        let entry = path.join(PathStep::Each);
        let holds_maps = match entries(model).next() {
            Some(_) => entries(model).all(Value::is_object),
            None if is_ranged || self.has_fields(&entry) => self.has_fields(&entry) || self.is_dumped(&entry),
            None => model.is_array() && !self.is_passed_to(path, &["join"]),
        };
        let list = if holds_maps { ListOfMaps } else { List };
        let map = if holds_maps && (is_ranged || !is_dumped) { MapOfMaps } else { Map };
        let is_number = self
            .is_passed_to(path, &["int", "int64", "gt", "ge", "lt", "le", "add", "sub", "mul", "until"])
            || words(path.last_key())
                .last()
                .is_some_and(|word| ["port", "replicas", "seconds"].contains(&word.as_str()));
        let is_metadata = words(path.last_key()).last().is_some_and(|word| is_listed("labels annotations", word));
        if is_metadata && model.is_object() && !self.has_fields(&entry) && !self.has_fields(path) {
            return vec![Map];
        }
        let falls_back_to_a_number = |read: &Read| matches!(read.how, Use::Defaulted(Value::Number(_)));
        let first = match model {
            Value::Bool(_) => Switch,
            Value::Number(_) => Number,
            Value::Array(_) => list,
            // Its own fallback says more than a loop that prints it among others.
            Value::Null if self.usage.at(path).iter().any(falls_back_to_a_number) => Number,
            _ if self.has_fields(path) && !is_dumped && !is_ranged => Fields,
            Value::Object(_) => map,
            Value::String(_) if is_text => MapAsText,
            Value::String(text) if !text.is_empty() => Word,
            _ if self.is_used(path, |how| *how == Use::Ranged { with_keys: true }) => map,
            _ if is_ranged || self.is_passed_to(path, &["join"]) => list,
            _ if is_dumped => Map,
            _ if is_text => MapAsText,
            Value::Null if !self.is_used(path, Use::takes_all) => Switch,
            _ if is_number => Number,
            _ => Word,
        };
        let mut forms = vec![first];
        match first {
            _ if is_truthy(default) => {}
            Switch | Fields => {}
            Word | Number | MapAsText => forms.extend([Word, Number, Switch, MapAsText, ListAsText]),
            _ => {
                forms.extend([Map, ListOfMaps, List, MapOfMaps]);
                forms.extend((is_ranged && !default.is_object()).then_some(ListOfLines));
                forms.extend(
                    [Word, MapAsText, ListAsText]
                        .into_iter()
                        .filter(|_| !is_collection(&default) || !(is_dumped || is_ranged)),
                );
            }
        }
        let later = forms.split_off(1);
        forms.extend(later.into_iter().filter(|form| *form != first));
        forms
    }

    pub(super) fn made_up(&self, path: &ValuePath, form: Form) -> Choice {
        Choice::new(path, self.build(path, form, 0), Origin::MadeUp(form))
    }

    /// In the likeliest shape.
    pub(super) fn guess(&self, path: &ValuePath) -> Choice {
        self.made_up(path, self.forms(path)[0])
    }

    fn build(&self, path: &ValuePath, form: Form, nth: usize) -> Value {
        let names = [marker(path, 0), marker(path, 1)];
        let [one, two] = &names;
        let entry = path.join(PathStep::Each);
        let inner = |nth: usize| match self.has_fields(&entry) {
            true => self.fields(&entry, nth),
            false => json!({"name": names[nth]}),
        };
        let texts = [marker(path, 2), marker(path, 3)];
        match form {
            Form::Switch => json!(true),
            Form::Number => json!(1234 + nth),
            Form::Word | Form::Typed => json!(marker(path, nth)),
            Form::Fields => self.fields(path, nth),
            Form::Map => json!({one: texts[0], two: texts[1]}),
            Form::MapOfMaps => json!({one: inner(0), two: inner(1)}),
            Form::List => json!(names),
            Form::ListOfMaps => json!([inner(0), inner(1)]),
            Form::ListOfLines => json!([format!("{one}: {}", texts[0]), format!("{two}: {}", texts[1])]),
            Form::MapAsText => json!(format!("{one}: {}\n{two}: {}\n", texts[0], texts[1])),
            Form::ListAsText => json!(format!("- name: {one}\n- name: {two}\n")),
        }
    }

    /// The fields that the templates read without first asking whether they are there.
    fn fields(&self, path: &ValuePath, nth: usize) -> Value {
        let is_needed = |node: &Reads| !node.here.iter().any(|read| matches!(read.how, Use::Tested));
        let mut fields = Map::new();
        for (step, node) in self.usage.node(path).into_iter().flat_map(|node| &node.below) {
            let PathStep::Key(key) = step else { continue };
            if path.0.len() < MAX_DEPTH && (is_needed(node) || key == "name") {
                let field = path.key(key);
                let literal = self.literals(&field).into_iter().next();
                fields.insert(key.clone(), literal.unwrap_or_else(|| self.build(&field, self.forms(&field)[0], nth)));
            }
        }
        if fields.is_empty() {
            fields.insert("name".into(), marker(path, nth).into());
        }
        Value::Object(fields)
    }

    /// What the templates compare the value with, and what the schema lists for it.
    pub(super) fn literals(&self, path: &ValuePath) -> Vec<Value> {
        let compared = self.usage.at(path).iter().filter_map(|read| match &read.how {
            Use::Compared(literal) => Some(literal),
            _ => None,
        });
        let mut literals: Vec<Value> = Vec::new();
        for literal in compared.chain(entries(&self.chart.schema_of(path)["enum"]).take(8)) {
            if is_truthy(literal) && *literal != "<nil>" && !literals.contains(literal) {
                literals.push(literal.clone());
            }
        }
        literals
    }
}
