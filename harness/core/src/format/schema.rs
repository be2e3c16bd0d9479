//! The JSON Schema of a type, widened to all the spellings that the deserializer takes.

use std::marker::PhantomData;

use schemars::generate::SchemaSettings;
use schemars::transform::transform_subschemas;
use schemars::{JsonSchema, Schema};
use serde::de::{Deserialize, Deserializer, IgnoredAny};
use serde_json::{Value, json};

pub fn of<T: JsonSchema>() -> Value {
    SchemaSettings::draft07().with_transform(widen).into_generator().into_root_schema_for::<T>().to_value()
}

// A key that is a `T` to editors, and is read once more is known, such as the variant's variables or nodes.
#[derive(JsonSchema)]
#[schemars(inline, bound = "T: JsonSchema")]
pub struct Later<T>(#[schemars(with = "T")] PhantomData<T>);

impl<'de, T> Deserialize<'de> for Later<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IgnoredAny::deserialize(deserializer).map(|_| Self(PhantomData))
    }
}

// For the schema alone. A doc comment here, or on `Later`, would be shown by editors.
#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub enum TextOr<T> {
    Text(String),
    Keys(T),
}

/// For a struct whose values may hold `${NAME}`.
pub fn takes_variables(schema: &mut Schema) {
    for (_, value) in properties(schema) {
        also(value, json!({"type": "string", "pattern": r"\$\{"}));
    }
}

pub fn properties(schema: &mut Schema) -> &mut serde_json::Map<String, Value> {
    schema.ensure_object().entry("properties").or_insert(json!({})).as_object_mut().expect("properties are an object")
}

fn also(value: &mut Value, other: Value) {
    let help = value.as_object_mut().and_then(|keywords| keywords.remove("description"));
    *value = json!({"anyOf": [value.take(), other]});
    if let Some(help) = help {
        value["description"] = help;
    }
}

fn widen(schema: &mut Schema) {
    transform_subschemas(&mut widen, schema);
    if schema.get("properties").is_some() {
        let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
        let optional = properties(schema).iter_mut().filter(|(key, _)| !required.contains(&json!(key)));
        optional.for_each(|(_, value)| also(value, json!({"type": "null"})));
        schema.insert("additionalProperties".into(), json!(false));
        schema.insert("patternProperties".into(), json!({"^x-": true}));
        return;
    }
    let mut value = schema.clone().to_value();
    let is = |name: &str| value["type"] == name || value["type"][0] == name;
    let words = value.get("const").map_or(value["enum"].clone(), |word| json!([word]));
    let other = match serde_json::from_value::<Vec<String>>(words) {
        Ok(words) => any_case(&words),
        _ if is("array") => value["items"].clone(),
        _ if is("boolean") => any_case(&["true", "false", "yes", "no", "y", "n", "on", "off"]),
        _ if is("integer") => json!({"type": "string", "pattern": "^[0-9]+$"}),
        _ if is("string") && value["pattern"].is_null() => json!({"type": ["number", "boolean"]}),
        _ => return,
    };
    also(&mut value, other);
    *schema = value.try_into().expect("an object is a schema");
}

fn any_case(words: &[impl AsRef<str>]) -> Value {
    let either = |c: char| if c.is_alphabetic() { format!("[{c}{}]", c.to_uppercase()) } else { c.into() };
    let spellings: Vec<String> = words.iter().map(|word| word.as_ref().chars().map(either).collect()).collect();
    json!({"type": "string", "pattern": format!("^({})$", spellings.join("|"))})
}
