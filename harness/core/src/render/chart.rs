//! What a chart's files say: its templates, its values, and what it tells of them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::comments::{self, Comments};
use super::path::{PathStep, ValuePath, merge};
use crate::manifest;

/// The largest `values.yaml` that is tried.
pub const MAX_VALUES_BYTES: usize = 2 << 20;

/// By path within the chart, with packed subcharts unpacked under `charts/`.
pub type ChartFiles = BTreeMap<String, Vec<u8>>;

#[derive(Debug, Default)]
pub struct ChartContents {
    pub name: String,
    /// All of Chart.yaml.
    pub metadata: Value,
    pub templates: Vec<Template>,
    /// The defaults of the chart and its subcharts, with the user's on top.
    pub values: Value,
    /// The chart's own values.yaml.
    pub declared: Value,
    pub comments: Comments,
    pub schema: Value,
    pub subcharts: Vec<Subchart>,
    /// Keys that Helm itself reads or hands on: dependencies, their conditions and tags.
    pub reserved: BTreeSet<ValuePath>,
    /// Other files that hold template actions.
    pub templated_files: BTreeMap<String, String>,
    /// The text of each file in `crds/`.
    pub crds: Vec<String>,
}

#[derive(Debug)]
pub struct Template {
    /// As Helm names it: `shop/charts/db/templates/service.yaml`.
    pub name: String,
    pub base_path: String,
    /// Where its chart's values are.
    pub scope: ValuePath,
    pub source: String,
}

#[derive(Debug)]
pub struct Subchart {
    pub scope: ValuePath,
    /// The values that turn it on or off.
    pub switches: Vec<ValuePath>,
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("{0} is not valid YAML: {1}")]
    Yaml(String, manifest::SyntaxError),
    #[error("{0} is larger than the limit of {limit} MiB", limit = MAX_VALUES_BYTES >> 20)]
    TooLarge(String),
}

impl Template {
    pub fn is_rendered(&self) -> bool {
        !self.name.rsplit('/').next().unwrap_or_default().starts_with('_')
    }

    /// Within the chart: `templates/service.yaml`.
    pub fn path(&self) -> &str {
        self.name.split_once('/').unwrap_or_default().1
    }
}

impl ChartContents {
    pub fn read(files: &ChartFiles, user_values: &Value) -> Result<Self, Unreadable> {
        let metadata = yaml(files, "Chart.yaml")?;
        let mut chart = Self {
            name: metadata["name"].as_str().unwrap_or_default().into(),
            declared: yaml(files, "values.yaml")?,
            comments: comments::read(&text(files, "values.yaml")),
            schema: serde_json::from_str(&text(files, "values.schema.json")).unwrap_or_default(),
            metadata,
            ..Self::default()
        };
        chart.values = chart.add(files, "", &chart.name.clone(), &ValuePath::default())?;
        if user_values.is_object() {
            merge(&mut chart.values, user_values);
        }
        // Helm renders the deepest first, and of those the last in the alphabet.
        chart.templates.sort_by_cached_key(|template| (template.name.matches('/').count(), template.name.clone()));
        chart.templates.reverse();
        Ok(chart)
    }

    /// Adds the chart in `folder` and its subcharts, and gives their defaults.
    fn add(&mut self, files: &ChartFiles, folder: &str, name: &str, scope: &ValuePath) -> Result<Value, Unreadable> {
        let metadata = yaml(files, &format!("{folder}Chart.yaml"))?;
        let mut children = BTreeMap::new();
        for (full, path) in files.keys().filter_map(|full| Some((full, full.strip_prefix(folder)?))) {
            match path.split('/').collect::<Vec<_>>().as_slice() {
                ["templates", ..] => {
                    let (name, base_path) = (format!("{name}/{path}"), format!("{name}/templates"));
                    let template = Template { name, base_path, scope: scope.clone(), source: text(files, full) };
                    self.templates
                        .extend(Some(template).filter(|one| metadata["type"] != "library" || !one.is_rendered()));
                }
                ["charts", child, "Chart.yaml"] => {
                    let child_name = yaml(files, full)?["name"].as_str().unwrap_or(child).to_owned();
                    children.insert(child_name, format!("{folder}charts/{child}/"));
                }
                ["charts", ..] | ["values.yaml" | "values.schema.json"] | ["ci" | "tests", ..] => {}
                ["crds", ..] => self.crds.push(text(files, full)),
                _ if path.ends_with(".md") || path.ends_with(".md.gotmpl") => {}
                _ => self
                    .templated_files
                    .extend(Some((path.into(), text(files, full))).filter(|(_, text)| text.contains("{{"))),
            }
        }
        let requirements = yaml(files, &format!("{folder}requirements.yaml"))?;
        let listed =
            [&metadata, &requirements].map(|file| file["dependencies"].as_array().cloned().unwrap_or_default());
        let mut dependencies = listed.concat();
        let unlisted = children.keys().filter(|child| !listed.iter().flatten().any(|one| one["name"] == **child));
        dependencies.extend(unlisted.map(|child| json!({"name": child})));

        let mut values = json!({});
        for dependency in &dependencies {
            let own_name = dependency["name"].as_str().unwrap_or_default();
            let key = dependency["alias"].as_str().unwrap_or(own_name);
            let conditions = dependency["condition"].as_str().into_iter().flat_map(|all| all.split(','));
            let conditions =
                conditions.map(|dotted| ValuePath([scope.0.clone(), ValuePath::dotted(dotted).0].concat()));
            let tags = dependency["tags"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let switches: Vec<_> = conditions.chain(tags.map(|tag| ValuePath::dotted("tags").key(tag))).collect();
            self.reserved.extend(switches.iter().cloned().chain([scope.key(key)]));
            if let Some(child_folder) = children.get(own_name) {
                values[key] = self.add(files, child_folder, &format!("{name}/charts/{key}"), &scope.key(key))?;
                self.subcharts.push(Subchart { scope: scope.key(key), switches });
            }
        }
        merge(&mut values, &yaml(files, &format!("{folder}values.yaml"))?);
        Ok(values)
    }

    pub fn is_scope(&self, path: &ValuePath) -> bool {
        self.subcharts.iter().any(|subchart| subchart.scope == *path)
    }

    pub fn is_subchart_switch(&self, path: &ValuePath) -> bool {
        self.subcharts.iter().any(|subchart| subchart.switches.contains(path))
    }

    /// The subchart that has this value, if any does.
    pub fn owner(&self, path: &ValuePath) -> Option<&Subchart> {
        self.subcharts.iter().find(|subchart| path.starts_with(&subchart.scope))
    }

    /// What values.schema.json says of a value. Null if it says nothing.
    pub fn schema_of(&self, path: &ValuePath) -> &Value {
        path.0.iter().fold(self.resolved(&self.schema), |schema, step| {
            self.resolved(match step {
                PathStep::Key(key) => &schema["properties"][key],
                _ => schema.get("items").unwrap_or(&schema["additionalProperties"]),
            })
        })
    }

    fn resolved<'a>(&'a self, schema: &'a Value) -> &'a Value {
        let pointer = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
        pointer.and_then(|pointer| self.schema.pointer(pointer)).unwrap_or(schema)
    }

    /// The paths in values.yaml that hold no further keys.
    pub fn declared_leaves(&self) -> Vec<ValuePath> {
        let mut leaves = Vec::new();
        let mut open = vec![(ValuePath::default(), &self.declared)];
        while let Some((path, value)) = open.pop() {
            match value.as_object().filter(|map| !map.is_empty()) {
                Some(map) => open.extend(map.iter().rev().map(|(key, child)| (path.key(key), child))),
                None => leaves.extend((!path.0.is_empty()).then_some(path)),
            }
        }
        leaves
    }

    pub fn template(&self, path: &str) -> Option<usize> {
        self.templates.iter().position(|template| template.path() == path)
    }
}

fn text(files: &ChartFiles, path: &str) -> String {
    files.get(path).map(|bytes| String::from_utf8_lossy(bytes).into_owned()).unwrap_or_default()
}

/// An empty map for a file that is missing or holds none.
fn yaml(files: &ChartFiles, path: &str) -> Result<Value, Unreadable> {
    if files.get(path).is_some_and(|bytes| bytes.len() > MAX_VALUES_BYTES) {
        return Err(Unreadable::TooLarge(path.into()));
    }
    let mut merged = json!({});
    for document in manifest::documents(&text(files, path)) {
        let value = manifest::parse(document).map_err(|error| Unreadable::Yaml(path.into(), error))?.value;
        if value.is_object() {
            merge(&mut merged, &value);
        }
    }
    Ok(merged)
}
