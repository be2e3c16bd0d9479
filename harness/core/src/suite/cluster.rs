//! `cluster`, and the kind config that it names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::variables::Variables;
use super::{ClusterSpec, Host, KindConfig, Overrides};
use crate::format::spelling::words;
use crate::format::yaml::{Value, YamlNode};
use crate::format::{Field, SourceFile, hint, quoted, schema};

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

/// The kind cluster. Values may hold `${NAME}`.
///
/// Suites with the same kind config, node image and `setup` share a cluster, and run one after another. A cluster that
/// `--reuse` kept is replaced when kind, its config or the node image changes, or `setup`'s commands, or a file,
/// variable or image that they name. A file that `setup` reads without naming it is not noticed, and its background
/// processes end with the run.
///
/// So that DNS is ready sooner, CoreDNS's pods may carry the annotation `io.unkind.probed`, and on a cluster of one
/// node its readiness probe runs every second.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = schema::takes_variables)]
pub struct Cluster {
    /// The path of a kind config. Default: one node.
    config: Option<String>,
    /// A fixed name, for scripts that need one: up to 49 lower-case letters and digits, with `-` or `.` between them.
    /// If such a cluster exists and `--reuse` did not keep it, it is left alone and the run is refused.
    name: Option<String>,
    /// Whether unkind gives LoadBalancer Services their addresses. Set it to `false` if you install MetalLB or the
    /// like. Default `true`.
    ///
    /// A Service gets its address at once, unless it has a `loadBalancerClass`. The address is one of the node network,
    /// and carries real TCP and UDP traffic, on Linux from the host too. Under `externalTrafficPolicy: Local` it
    /// follows a ready endpoint from node to node. A cluster has up to 128 addresses.
    load_balancer: Option<bool>,
    /// `recreate` makes a new cluster for each attempt, in place of resetting one. Default `auto`.
    ///
    /// A reset deletes what is new, without finalizers or grace periods, and kills the processes of deleted pods. It
    /// puts back what was changed or deleted, and each status that the attempt wrote, and restarts pods that read a
    /// restored ConfigMap, Secret or ServiceAccount. It then verifies the objects, the nodes and the control plane, and
    /// that all that was healthy is healthy again. Leases are not restored, and a status that `setup`'s own operator
    /// moved on stays. Pulled images stay, unless the next attempt has a pull fault or other `images`.
    ///
    /// You get a new cluster instead, and a line that says why, when the reset cannot be verified within 40 s; when a
    /// node, the registry or a fault failed; when a step made a PersistentVolume on a node's folder; or when images
    /// must be removed and after 30 s a kubelet is still pulling for a deleted pod.
    ///
    /// You also get one when a pod under test could have changed its node, since its routes and firewall rules cannot
    /// be told from kube-proxy's. That is a pod that was privileged, or had a writable host path, `hostIPC`,
    /// `hostNetwork` with `NET_ADMIN`, or `hostPID` with `SYS_ADMIN` or `SYS_PTRACE`.
    ///
    /// A reset cannot see `docker exec` on a node, a built-in status written with a kubeconfig other than the step's,
    /// or data written into something that `setup` installed, such as a database. Use `recreate` for those.
    reset: Option<Reset>,
}

words!(Reset: Auto Recreate);

/// Reads `cluster` for each variant of one suite file, and each kind config once.
pub struct ClusterReader<'a> {
    pub folder: &'a Path,
    pub overrides: &'a Overrides,
    pub host: &'a dyn Host,
    /// With their sizes.
    pub configs: HashMap<PathBuf, Option<(KindConfig, usize)>>,
}

impl ClusterReader<'_> {
    /// `None` when the kind config is at fault.
    pub fn read(&mut self, top: Field<'_>, variables: &Variables<'_>) -> Option<ClusterSpec> {
        let (written, config_override) = (top.get("cluster"), self.overrides.kind_config.clone());
        let in_force = written.pick(|key| key != "config" || config_override.is_none());
        let filled = variables.filled(Field { node: &in_force, ..written });
        let field = Field { node: &filled, ..written };
        let Cluster { config, name, load_balancer, reset } = field.read();
        if let Some(name) = name.as_ref().filter(|name| name.len() > NAME_CHARS || !name.split('.').all(is_label)) {
            field.get("name").flag(format_args!(
                "{} cannot name a kind cluster; use up to {NAME_CHARS} lower-case letters and digits, with - or . between them",
                quoted(name)
            ));
        }
        let config = match (&config_override, config.map(|path| self.folder.join(path))) {
            (Some(path), _) => self.config(path.clone(), top, variables)?,
            (None, Some(path)) if self.host.is_file(&path) => self.config(path, field.get("config"), variables)?,
            (None, Some(path)) => {
                return field
                    .get("config")
                    .refuse(format_args!("no kind config at {path:?}; paths start at the suite's folder"));
            }
            (None, None) if field.has("config") => return None,
            (None, None) => KindConfig::default(),
        };
        let (load_balancer, always_recreate) = (load_balancer.unwrap_or(true), reset == Some(Reset::Recreate));
        Some(ClusterSpec { config, config_override, name, load_balancer, always_recreate })
    }

    fn config(&mut self, path: PathBuf, named_by: Field<'_>, variables: &Variables<'_>) -> Option<KindConfig> {
        let load = |path: &PathBuf| {
            let mut problems = named_by.source.problems.borrow_mut();
            let text = self.host.text(path).map_err(|problem| problems.insert(problem)).ok()?;
            let source = SourceFile::new(path);
            let root = source.document(&text);
            let config =
                root.and_then(|root| Some((kind_config(source.field("the kind config", &root))?, root.size())));
            problems.extend(source.problems.into_inner());
            config
        };
        let (config, size) = self.configs.entry(path).or_insert_with_key(load).as_ref()?;
        variables.spend(*size, named_by)?;
        Some(config.clone())
    }
}

fn is_label(label: &str) -> bool {
    !label.is_empty()
        && label.trim_matches('-') == label
        && label.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

/// Checks only what the harness acts on. The rest is kind's to judge.
fn kind_config(top: Field<'_>) -> Option<KindConfig> {
    if top.get("kind").read::<String>() != "Cluster" || !top.has("apiVersion") {
        return top.refuse(format_args!("must have `kind: Cluster` and `apiVersion: {API_VERSION}`"));
    }
    let family = top.get("networking").get("ipFamily");
    if let Some(name) = family.text().filter(|name| name != "ipv4" && !name.is_empty()) {
        family.flag(format_args!(
            "unkind runs IPv4 clusters only, and its faults would miss traffic in a {} one; write `ipFamily: ipv4`",
            quoted(&name)
        ));
    }
    let default_cni = !top.get("networking").get("disableDefaultCNI").read::<bool>();
    Some(KindConfig { document: to_json(top.node), default_cni, nodes: node_names(top.get("nodes"))? })
}

/// kind numbers the nodes of each role from the second on.
fn node_names(list: Field<'_>) -> Option<Vec<String>> {
    let (mut names, mut counts) = (Vec::new(), HashMap::new());
    for node in list.items().into_iter().filter(|node| node.entries().is_some()) {
        let known = ["control-plane", "worker"];
        let role = node.get("role").text().unwrap_or(known[0].into());
        if !known.contains(&role.as_str()) {
            node.get("role").flag(format_args!("unknown role {}; {}", quoted(&role), hint(&role, &known)));
        }
        let number = counts.entry(role.clone()).and_modify(|count| *count += 1).or_insert(1);
        names.push(if *number == 1 { role } else { format!("{role}{number}") });
    }
    match names.is_empty() {
        true => Some(KindConfig::default().nodes),
        false if counts.contains_key("control-plane") => Some(names),
        false => list.refuse("a cluster needs a node with `role: control-plane`"),
    }
}

/// No field of a kind config is a fraction, so `1.10` stays text, as kind itself would read it.
fn to_json(node: &YamlNode) -> serde_json::Value {
    match &node.value {
        Value::Absent | Value::Null => serde_json::Value::Null,
        Value::Literal(text) => match (text.as_str(), text.parse::<i64>()) {
            ("true" | "True" | "TRUE", _) => json!(true),
            ("false" | "False" | "FALSE", _) => json!(false),
            (text, Ok(number)) if number.to_string() == text => json!(number),
            (text, _) => json!(text),
        },
        Value::Text(text) => json!(text),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|entry| (entry.key.clone(), to_json(&entry.node))).collect(),
    }
}
