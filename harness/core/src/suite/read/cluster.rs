//! `cluster`, and the kind config that it names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::field::{Field, Source, Table};
use super::variables::Variables;
use super::yaml::{Node, Size, Value};
use crate::suite::problem::{hint, quoted};
use crate::suite::{ClusterSpec, KindConfig, Overrides};

const API_VERSION: &str = "kind.x-k8s.io/v1alpha4";
/// With `-control-plane` after it, the name must fit the 63 characters of a label.
const NAME_CHARS: usize = 49;

impl Default for KindConfig {
    /// One node.
    fn default() -> Self {
        Self {
            document: json!({"kind": "Cluster", "apiVersion": API_VERSION, "nodes": [{"role": "control-plane"}]}),
            default_cni: true,
            nodes: vec!["control-plane".to_owned()],
        }
    }
}

/// `None` when the kind config is at fault.
pub fn read(top: Table<'_>, variables: &Variables<'_>, configs: &mut Configs<'_>) -> Option<ClusterSpec> {
    let table = top.read("cluster", |field| field.table(&["config", "name", "load_balancer", "reset"]));
    let get = |key| table.and_then(|table| table.get(key));
    Some(ClusterSpec {
        name: get("name").and_then(|field| name(field, variables)),
        load_balancer: get("load_balancer").and_then(|field| variables.boolean(field)).unwrap_or(true),
        always_recreate: get("reset").and_then(|field| recreates(field, variables)).unwrap_or(false),
        config_override: configs.overrides.kind_config.clone(),
        config: configs.get(get("config"), variables, top.whole)?,
    })
}

fn name(field: Field<'_>, variables: &Variables<'_>) -> Option<String> {
    let name = variables.fill(field)?;
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    };
    if name.len() <= NAME_CHARS && name.split('.').all(is_label) {
        return Some(name);
    }
    field.refuse(format_args!(
        "{} cannot name a kind cluster; use up to {NAME_CHARS} lower-case letters and digits, with - or . between them",
        quoted(&name)
    ))
}

fn recreates(field: Field<'_>, variables: &Variables<'_>) -> Option<bool> {
    match variables.fill(field)?.trim().to_lowercase().as_str() {
        "auto" => Some(false),
        "recreate" => Some(true),
        other => field.refuse(format_args!("unknown value {}; {}", quoted(other), hint(other, &["auto", "recreate"]))),
    }
}

/// The kind configs of one suite file, each read once however many variants name it.
pub struct Configs<'a> {
    folder: &'a Path,
    overrides: &'a Overrides,
    read: HashMap<PathBuf, Option<(KindConfig, Size)>>,
}

impl<'a> Configs<'a> {
    pub fn new(folder: &'a Path, overrides: &'a Overrides) -> Self {
        Self { folder, overrides, read: HashMap::new() }
    }

    fn get(&mut self, field: Option<Field<'_>>, variables: &Variables<'_>, suite: Field<'_>) -> Option<KindConfig> {
        let path = match (&self.overrides.kind_config, field) {
            (Some(path), _) => path.clone(),
            (None, None) => return Some(KindConfig::default()),
            (None, Some(field)) => {
                let path = self.folder.join(variables.fill(field)?);
                if !path.is_file() {
                    return field.refuse(format_args!("no kind config at {path:?}; paths start at the suite's folder"));
                }
                path
            }
        };
        let (config, size) = self.read.entry(path).or_insert_with_key(|path| load(path, suite.source)).as_ref()?;
        variables.spend(size.in_memory(), field.unwrap_or(suite))?;
        Some(config.clone())
    }
}

fn load(path: &Path, suite: &Source) -> Option<(KindConfig, Size)> {
    let text = super::text_of(path).map_err(|problem| suite.record([problem])).ok()?;
    let source = Source::new(path);
    let config = source
        .document(&text)
        .and_then(|(root, size)| Some((kind_config(source.field("the kind config", &root))?, size)));
    suite.record(source.into_problems());
    config
}

/// Checks only what the harness acts on. The rest is kind's to judge.
fn kind_config(root: Field<'_>) -> Option<KindConfig> {
    let top = root.mapping()?;
    if top.get("kind").and_then(Field::text) != Some("Cluster") || top.get("apiVersion").is_none() {
        return root.refuse(format_args!("must have `kind: Cluster` and `apiVersion: {API_VERSION}`"));
    }
    let networking = top.read("networking", Field::mapping);
    let get = |key| networking.and_then(|table| table.get(key));
    if let Some(field) = get("ipFamily")
        && let Some(family) = field.text().filter(|family| !matches!(*family, "ipv4" | ""))
    {
        field.flag(format_args!(
            "unkind runs IPv4 clusters only, and its faults would miss traffic in a {} one; write `ipFamily: ipv4`",
            quoted(family)
        ));
    }
    Some(KindConfig {
        document: to_json(root.node),
        default_cni: !get("disableDefaultCNI").and_then(Field::boolean).unwrap_or(false),
        nodes: node_names(top)?,
    })
}

/// kind numbers the nodes of each role from the second on.
fn node_names(top: Table<'_>) -> Option<Vec<String>> {
    let Some(list) = top.get("nodes").filter(|list| !list.is_empty_list()) else {
        return Some(KindConfig::default().nodes);
    };
    let roles = top.list("nodes", |item| {
        let Some(field) = item.mapping()?.get("role") else { return Some("control-plane") };
        let (role, known) = (field.text()?, ["control-plane", "worker"]);
        let unknown = || field.refuse(format_args!("unknown role {}; {}", quoted(role), hint(role, &known)));
        known.into_iter().find(|known| *known == role).or_else(unknown)
    });
    if !roles.contains(&"control-plane") {
        return list.refuse("a cluster needs a node with `role: control-plane`");
    }
    let name = |(index, role): (usize, &&str)| match roles[..=index].iter().filter(|other| *other == role).count() {
        1 => (*role).to_owned(),
        number => format!("{role}{number}"),
    };
    Some(roles.iter().enumerate().map(name).collect())
}

/// No field of a kind config is a fraction, so `1.10` stays text, as kind itself would read it.
fn to_json(node: &Node) -> serde_json::Value {
    match &node.value {
        Value::Null => serde_json::Value::Null,
        Value::Text { text, plain: true } => match (&**text, text.parse::<i64>()) {
            ("true" | "True" | "TRUE", _) => json!(true),
            ("false" | "False" | "FALSE", _) => json!(false),
            (text, Ok(number)) if number.to_string() == text => json!(number),
            (text, _) => json!(text),
        },
        Value::Text { text, .. } => json!(&**text),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|entry| (entry.key.to_string(), to_json(&entry.node))).collect(),
    }
}
