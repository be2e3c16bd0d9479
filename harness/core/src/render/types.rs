//! The types of Kubernetes objects, from the cluster's OpenAPI and from the chart's own CRDs.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value, json};

use super::monitors;
use super::path::{entries, is_listed};
use super::symptom::{RenderCheck, Symptom, dotted, pointer};
use crate::evidence::Object;
use crate::manifest;

const METADATA: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";
const GROUPS_WITH_REMOVED_VERSIONS: &str = "apps autoscaling batch extensions policy networking.k8s.io \
    rbac.authorization.k8s.io apiextensions.k8s.io apiregistration.k8s.io scheduling.k8s.io";

#[derive(Debug, Default)]
pub struct Types {
    schemas: Map<String, Value>,
    /// By `apiVersion`, then by kind.
    kinds: HashMap<String, HashMap<String, ServedKind>>,
    /// Each `apiVersion` that the API server was asked for, and does not have.
    pub unserved: BTreeSet<String>,
}

#[derive(Debug)]
struct ServedKind {
    /// Only if the cluster serves it.
    plural: Option<String>,
    is_namespaced: bool,
    schema: Value,
}

impl Types {
    /// Takes the API server's list of resources for one `apiVersion`, and its OpenAPI document.
    pub fn add_served(&mut self, api_version: &str, resources: &Value, mut openapi: Value) {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let Some(Value::Object(schemas)) = openapi.pointer_mut("/components/schemas").map(Value::take) else { return };
        for resource in entries(&resources["resources"]) {
            let (Some(plural), Some(kind)) = (resource["name"].as_str(), resource["kind"].as_str()) else { continue };
            let wanted = json!({"group": group, "version": version, "kind": kind});
            let mut schemas = schemas.iter();
            let named = schemas
                .find(|(_, schema)| entries(&schema["x-kubernetes-group-version-kind"]).any(|one| *one == wanted));
            if let Some((name, _)) = named.filter(|_| !plural.contains('/')) {
                let (plural, schema) = (Some(plural.into()), json!({"$ref": name}));
                let served = ServedKind { plural, is_namespaced: resource["namespaced"] == true, schema };
                self.kinds.entry(api_version.into()).or_default().entry(kind.into()).or_insert(served);
            }
        }
        self.schemas.extend(schemas);
    }

    /// The chart's own definition wins over an older one that a cluster may have.
    pub fn add_definition(&mut self, crd: &Object) {
        let versions = crd.list("/spec/versions").iter().filter(|_| crd.kind() == "CustomResourceDefinition");
        for version in versions {
            let api_version = format!("{}/{}", crd.text("/spec/group"), version["name"].as_str().unwrap_or_default());
            let schema = version["schema"]["openAPIV3Schema"].clone();
            let kind = ServedKind { plural: None, is_namespaced: crd.text("/spec/scope") != "Cluster", schema };
            self.kinds.entry(api_version).or_default().insert(crd.text("/spec/names/kind").into(), kind);
        }
    }

    fn kind(&self, object: &Object) -> Option<&ServedKind> {
        self.kinds.get(object.text("/apiVersion"))?.get(object.kind())
    }

    /// None for a kind that is not known.
    pub fn is_namespaced(&self, object: &Object) -> Option<bool> {
        self.kind(object).map(|kind| kind.is_namespaced)
    }

    /// Where to create it, if the cluster serves its kind.
    pub fn collection(&self, object: &Object, namespace: &str) -> Option<String> {
        let kind = self.kind(object)?;
        let scope = if kind.is_namespaced { format!("/namespaces/{namespace}") } else { String::new() };
        Some(format!("{}{scope}/{}", api_path(object.text("/apiVersion")), kind.plural.as_ref()?))
    }

    fn resolved<'a>(&'a self, schema: &'a Value) -> &'a Value {
        let reference = schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str());
        reference.and_then(|reference| self.schemas.get(reference.rsplit('/').next()?)).unwrap_or(schema)
    }

    /// Unknown fields and wrong types, each with its place. The API server tells only of the first, and not where.
    ///
    /// What the object shares with `sound`, which is known to have neither, is passed over.
    pub fn check(&self, template: &str, object: &Object, sound: &Value) -> Vec<Symptom> {
        let mut symptoms = Vec::new();
        let mut found =
            |check, field: &str, problem: String| symptoms.push(Symptom::at(check, template, object, field, &problem));
        let kind = self.kind(object);
        let monitor = if kind.is_none() { monitors::schema(object) } else { None };
        let schema = kind.map(|kind| self.resolved(&kind.schema)).or(monitor.as_ref());
        for (key, value) in object.as_object().into_iter().flatten() {
            match (key.as_str(), schema) {
                ("metadata", _) => self.walk(
                    [value, &sound[key]],
                    self.schemas.get(METADATA).unwrap_or(&Value::Null),
                    "/metadata",
                    &mut found,
                ),
                ("apiVersion" | "kind" | "status", _) | (_, None) => {}
                (_, Some(schema)) => self.field(key, [value, &sound[key]], schema, "", &mut found),
            }
        }
        let is_built_in = !object.group().contains('.') || object.group() == "rbac.authorization.k8s.io";
        let mut siblings = self.kinds.get(object.text("/apiVersion")).into_iter().flat_map(HashMap::keys);
        let is_misspelt = siblings.any(|known| known.eq_ignore_ascii_case(object.kind()));
        if kind.is_none() && (is_misspelt || (is_built_in && self.kinds.contains_key(object.text("/apiVersion")))) {
            found(RenderCheck::Rejected, "/kind", format!("is of no kind that {} has", object.text("/apiVersion")));
        }
        // A PodSecurityPolicy has no later version, and is there for old clusters alone.
        let is_removed = self.unserved.contains(object.text("/apiVersion")) && object.kind() != "PodSecurityPolicy";
        if is_removed && is_listed(GROUPS_WITH_REMOVED_VERSIONS, object.group()) {
            found(
                RenderCheck::Rejected,
                "/apiVersion",
                format!("is of {}, which the API server does not serve", object.text("/apiVersion")),
            );
        }
        if kind.is_some_and(|kind| !kind.is_namespaced) && !object.namespace().is_empty() {
            found(
                RenderCheck::ClusterScoped,
                "/metadata/namespace",
                "names a namespace, though its kind is in none".into(),
            );
        }
        symptoms
    }

    fn field(
        &self,
        key: &str,
        [value, sound]: [&Value; 2],
        parent: &Value,
        at: &str,
        found: &mut impl FnMut(RenderCheck, &str, String),
    ) {
        if value == sound && !value.is_null() {
            return;
        }
        let at = format!("{at}/{}", manifest::escape(key));
        let is_open =
            parent["x-kubernetes-preserve-unknown-fields"] == true || parent["x-kubernetes-embedded-resource"] == true;
        match parent["properties"].get(key).or(parent.get("additionalProperties")) {
            Some(Value::Bool(false)) => {
                found(RenderCheck::UnknownField, &at, format!("has the unknown field {}", dotted(&at)))
            }
            Some(schema) => self.walk([value, sound], schema, &at, found),
            None if is_open || parent.get("properties").is_none() => {}
            None => found(RenderCheck::UnknownField, &at, format!("has the unknown field {}", dotted(&at))),
        }
    }

    fn walk(
        &self,
        [value, sound]: [&Value; 2],
        schema: &Value,
        at: &str,
        found: &mut impl FnMut(RenderCheck, &str, String),
    ) {
        let (unresolved, schema) = (schema, self.resolved(schema));
        let is_scalar = schema["oneOf"][0].get("type").is_some() || schema["x-kubernetes-int-or-string"] == true;
        let wanted = schema["type"].as_str().unwrap_or(if is_scalar { "number or string" } else { "" });
        match (value, wanted) {
            (Value::Object(map), "object") => {
                map.iter().for_each(|(key, entry)| self.field(key, [entry, &sound[key]], schema, at, found))
            }
            (Value::Array(items), "array") => {
                let keys: Vec<_> =
                    entries(&unresolved["x-kubernetes-list-map-keys"]).filter_map(Value::as_str).collect();
                let mut seen = BTreeSet::new();
                for (index, item) in items.iter().enumerate() {
                    let at = format!("{at}/{index}");
                    self.walk([item, &sound[index]], &schema["items"], &at, found);
                    let defaults = &self.resolved(&schema["items"])["properties"];
                    let identity =
                        keys.iter().map(|key| item.get(key).unwrap_or(&defaults[key]["default"]).to_string());
                    let identity = identity.collect::<Vec<_>>().join(" ");
                    if keys.first().is_some_and(|key| !item[key].is_null()) && !seen.insert(identity.clone()) {
                        let problem = format!("repeats {identity} in {}, which server-side apply refuses", dotted(&at));
                        found(RenderCheck::Rejected, &format!("{at}/{}", keys[0]), problem);
                    }
                }
            }
            (Value::Null, _) | (_, "") | (Value::Bool(_), "boolean") => {}
            (Value::String(_), "string" | "number or string") | (Value::Number(_), "number" | "number or string") => {}
            (Value::Number(number), "integer") if !number.is_f64() => {}
            _ => {
                let shown: String = value.to_string().chars().take(60).collect();
                found(
                    RenderCheck::WrongType,
                    at,
                    format!("has {shown} in {}, which must be of type {wanted}", dotted(at)),
                );
            }
        }
    }

    /// A small value of the type at a pointer, if that is a structure or a list of them.
    pub fn sample(&self, object: &Object, at: &str, names: [&str; 2]) -> Option<Value> {
        let schema = at.split('/').skip(1).fold(self.resolved(&self.kind(object)?.schema), |schema, step| {
            self.resolved(
                schema["properties"].get(step).or(schema.get("items")).unwrap_or(&schema["additionalProperties"]),
            )
        });
        let structure = self.resolved(schema.get("items").unwrap_or(schema));
        structure.get("properties")?;
        let [one, two] = names.map(|name| self.smallest(structure, name, 0));
        Some(if schema["type"] == "array" { json!([one, two]) } else { one })
    }

    fn smallest(&self, schema: &Value, name: &str, depth: usize) -> Value {
        let schema = self.resolved(schema);
        match schema["type"].as_str() {
            _ if schema["enum"].is_array() => schema["enum"][0].clone(),
            Some("string") => json!(name),
            Some("boolean") => json!(true),
            Some("array") => json!([self.smallest(&schema["items"], name, depth + 1)]),
            Some("object") if depth > 6 => json!({}),
            Some("object") => {
                let fields = schema["properties"].as_object().into_iter().flatten();
                let is_needed =
                    |key: &str| key == "name" || entries(&schema["required"]).any(|required| required == key);
                let mut chosen: Vec<_> = fields.clone().filter(|(key, _)| is_needed(key)).collect();
                if chosen.is_empty() {
                    chosen = fields.collect();
                    chosen.sort_by_key(|(_, field)| !matches!(field["type"].as_str(), Some("integer" | "boolean")));
                    chosen.truncate(2);
                }
                chosen.into_iter().map(|(key, field)| (key.clone(), self.smallest(field, name, depth + 1))).collect()
            }
            _ => json!(1),
        }
    }
}

/// `/api/v1` or `/apis/apps/v1`.
pub fn api_path(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

/// What the API server's answer to a dry run says against the object itself.
pub fn refusals(template: &str, object: &Object, status: &Value) -> Vec<Symptom> {
    // These depend on what else the cluster holds, or on how it is set up.
    let is_of_cluster = |message: &str| {
        ["allocate", "not configured on this cluster", "not in the valid range"]
            .iter()
            .any(|part| message.contains(part))
    };
    let refusal = |field: &str, message: &str| {
        let problem =
            format!("is refused by the API server: {}", format!("{field}: {message}").trim_start_matches(": "));
        let mut symptom = Symptom::at(RenderCheck::Rejected, template, object, &pointer(field), &problem);
        symptom.id.detail += message.split(':').next().unwrap_or_default();
        (!is_of_cluster(message)).then_some(symptom)
    };
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    match status["code"].as_u64() {
        Some(422) => {
            let causes: Vec<_> = entries(&status["details"]["causes"])
                .map(|cause| (text(&cause["field"]), text(&cause["message"])))
                .collect();
            // A volume that is refused is also said to be missing.
            let has_bad_volume = causes.iter().any(|(field, _)| field.contains(".volumes["));
            let own = causes.iter().filter(|(_, message)| !(has_bad_volume && message.starts_with("Not found")));
            own.filter_map(|(field, message)| refusal(field, message)).collect()
        }
        Some(400) if !text(&status["message"]).contains("admission webhook") => {
            refusal("", text(&status["message"]).rsplit("handled as a").next().unwrap_or_default().trim())
                .into_iter()
                .collect()
        }
        _ => Vec::new(),
    }
}
