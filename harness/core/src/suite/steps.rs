//! `setup`, `steps`, `teardown` and `healthy`.

use std::borrow::Cow;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::format::spelling::{Command, Limit, Name, Restarts, Span};
use crate::format::yaml::{Value, YamlNode};
use crate::format::{Field, Names, Pattern, hint, quoted, schema};

/// The keys of [`Step`] that these lists take.
const SETUP_KEYS: &[&str] = &["name", "run", "timeout"];
const TEARDOWN_KEYS: &[&str] = &["name", "run", "timeout", "retry", "expect"];

/// A command, or an action, that is run against the cluster.
///
/// `KUBECONFIG` and `~/.kube/config` lead to the test cluster, whose nodes and DNS already work. Variables that could
/// lead to another cluster, such as `HELM_KUBE*`, are removed. A step also gets `KIND_CLUSTER_NAME`, `UNKIND_ARCH`,
/// `UNKIND_SCENARIO`, `UNKIND_PROGRAM`, which is the path of `unkind` itself,
/// and `UNKIND_ATTEMPT`, which counts from 1. Its standard input is empty. A process that it leaves
/// running lives until the attempt ends, but containers and files that it makes are its own to remove. A container that
/// mounts `~/.kube` needs `--network host`, as on plain kind.
///
/// `HOME` is a private folder, which each attempt finds as `setup` left it, with copies of your small hidden settings
/// (but not `.kube`); your own is `$UNKIND_REAL_HOME`, and version managers such as asdf and mise still find theirs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// Unique among all the steps of the suite. In `setup` and `teardown` it may be left out, and is then `setup-N` or
    /// `teardown-N`.
    #[serde(with = "Name")]
    pub name: String,
    /// A script for `bash -eo pipefail`, run in the suite's folder. A step needs this or `action`.
    #[serde(default, with = "Command", skip_serializing_if = "String::is_empty")]
    pub run: String,
    /// What unkind does itself, in place of `run`.
    ///
    /// An action that finds nothing to act on makes the attempt `inconclusive`. What `setup` installed is neither
    /// restarted nor evicted, unless the steps changed it or its node restarts.
    ///
    /// `restart-workloads` rolls each Deployment, StatefulSet and DaemonSet, as `kubectl rollout restart` does.
    ///
    /// `drain-nodes` cordons each worker in turn, evicts its pods, waits for them to be ready elsewhere, and uncordons
    /// it. It needs two workers. It fails as `eviction-blocked` when a PodDisruptionBudget allows no disruption even
    /// with all its pods ready. A pod that can run on no other node, as with kind's local volumes, is let back in, and
    /// its downtime does not count.
    ///
    /// `restart-nodes` takes each node that runs a pod under test in turn. It stops the kubelet and containerd, kills
    /// every pod's processes, empties `emptyDir` volumes that are in memory, and starts the two again. The node's
    /// container keeps running, since Docker could give it another address. So faults stay in place, and so do the
    /// node's routes and firewall rules, which a real reboot would clear. These restarts do not count towards
    /// `max_restarts`.
    #[serde(default)]
    pub action: Option<Action>,
    /// What the step must not do to software that is running.
    #[serde(default)]
    pub expect: Expect,
    /// The step fails when it takes longer. It gets SIGTERM, and SIGKILL 10 s later.
    #[serde(default = "ten_minutes", with = "Limit")]
    pub timeout: Duration,
    /// Also check health after this step, with `conditions` and `run`. The last step is always checked.
    #[serde(default)]
    pub healthy: bool,
    /// For installing the previous release: the step is never faulted, and its failure is an `error`. Preconditions
    /// come first.
    #[serde(default)]
    pub precondition: bool,
    /// What to run when trying recovery, if running the step again cannot work. Default: its `run`.
    #[serde(default, with = "Command")]
    pub retry: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Action {
    RestartWorkloads,
    DrainNodes,
    RestartNodes,
}

/// What a step must not do to software that is running. The cluster must be healthy before the step starts, and the
/// step is judged once the cluster is healthy again and the old pods are gone. `healthy.ignore` applies here too.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Expect {
    /// The longest that a Service which answered before the step may fail to answer, in all.
    ///
    /// The first node opens a new connection to each TCP port of each Service 20 times a second, through the Service's
    /// cluster address. Where the pods have a plain HTTP probe on that port, it sends a GET for that path, and after a
    /// 5xx another for `/`. A probe counts for 50 ms of downtime if it is refused, cut off, unanswered after 5 s, or
    /// gets a 5xx for both. One that could not be sent in time does not count.
    ///
    /// A port that the step renumbers is followed, and the 0.2 s before that are not counted. A Service that it removes
    /// is down, and so is a port, unless that was for metrics. Headless Services, and ports that a NetworkPolicy closes
    /// to nodes, are not probed. If nothing answered before the step, the attempt is `inconclusive`.
    ///
    /// Each attempt's `downtime` in the results has the seconds for each step and Service, even within the limit, and
    /// `unkind report --compare DIR` shows how they moved.
    #[serde(with = "Span")]
    pub max_downtime: Option<Duration>,
    /// No object is created, deleted or changed in its spec, data, labels or annotations, and no pod is replaced.
    ///
    /// What Kubernetes does by itself is left aside: status, Leases, Events, endpoints, a CronJob's runs, an
    /// autoscaler's scaling and a Job's TTL. So are the installer's own records, and hooks, except a hook's Secret,
    /// ConfigMap, PVC or workload that is part of the software. The message names fields, and never their values.
    pub no_changes: bool,
    /// Each PVC that was bound still has its volume, each container still mounts it at the same path and `subPath`, and
    /// no old and new pod of a workload run at once on a ReadWriteOnce PVC. A sidecar may be removed, or stop reading.
    /// If no PVC was bound before the step, the attempt is `inconclusive`.
    pub keeps_data: bool,
    /// All that the steps made is gone afterwards, except what is kept on purpose.
    ///
    /// Kept on purpose are CRDs that no Helm release owns, such as those in `crds/`; objects with
    /// `helm.sh/resource-policy: keep`; a StatefulSet's PVCs; Leases; and namespaces. What `healthy.run` made does not
    /// count either. If the steps made and removed nothing, the attempt is `inconclusive`.
    pub no_leftovers: bool,
    /// What an operator made for the steps' custom resources follows them. A child stays as it is while its resource
    /// does, goes when that is deleted, and is there again when that is made anew.
    ///
    /// A child is what a resource owns, or what a pod made after it and named or labelled after it. Jobs, annotations,
    /// and times and counters in a child's data may change. A StatefulSet's PVCs may stay.
    ///
    /// Before the step and after it, the health check waits until the operator has come to rest. It warns of one that
    /// rewrites a resource or a child every few seconds without end, and of any write that RBAC refused. If no pod acts
    /// on a custom resource, the attempt is `inconclusive`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub children_follow: bool,
}

impl Step {
    /// With every other key left to its default.
    pub fn new(name: &str, run: &str) -> Self {
        let (name, run, expect, timeout) = (name.into(), run.into(), Expect::default(), ten_minutes());
        Self { name, run, action: None, expect, timeout, healthy: false, precondition: false, retry: None }
    }

    /// Whether the cluster must be healthy before it and after it, whatever `healthy` says.
    pub fn needs_a_running_system(&self) -> bool {
        self.action.is_some() || self.expect != Expect::default()
    }

    /// The rules that span its keys.
    fn check(&self, item: Field<'_>) {
        if !item.has("action") {
            item.require("run");
        } else if item.has("run") {
            item.get("action").flag("a step has `run` or `action`, not both; make two steps of it");
        } else if item.has("retry") {
            item.get("retry").flag("an action is tried again as it is; remove this key");
        }
        if self.expect.no_changes && self.action.is_some() {
            item.get("expect").get("no_changes").flag("every action changes something; remove this key");
        }
    }
}

fn ten_minutes() -> Duration {
    Duration::from_secs(600)
}

/// What must hold after the steps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct HealthSpec {
    /// How long the cluster has to become healthy.
    #[serde(with = "Limit")]
    pub within: Duration,
    /// How long it must then stay so, with no break and no restart.
    #[serde(with = "Span")]
    pub stable_for: Duration,
    /// Conditions that must be True.
    pub conditions: Vec<Condition>,
    /// Objects not to judge or warn of, as kubectl spells them and with globs: `pvc/backup`, `deploy/shop/web-*`. A
    /// workload's pods are ignored with it, and a pattern that matches nothing gets a note.
    pub ignore: Vec<Pattern>,
    /// A command that must succeed. It starts once the objects are healthy, and is retried each second until `within`.
    /// What it creates is not judged.
    #[serde(with = "Command")]
    pub run: Option<String>,
    /// Fail on more container restarts than this, even if the containers recovered. Default: no limit.
    #[serde(with = "Restarts")]
    pub max_restarts: Option<u32>,
    /// Fail on what would only warn.
    pub strict: bool,
}

impl Default for HealthSpec {
    fn default() -> Self {
        let (within, stable_for) = (Duration::from_secs(120), Duration::from_secs(5));
        Self {
            within,
            stable_for,
            conditions: Vec::new(),
            ignore: Vec::new(),
            run: None,
            max_restarts: None,
            strict: false,
        }
    }
}

/// Every object of the resource, including those from `setup`, must have the condition True for its current generation,
/// and there must be one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    /// As kubectl takes it: `ledgers.example.test`, `deployments`, `Ledger`.
    #[serde(with = "Name")]
    pub resource: String,
    /// Such as `Available`.
    #[serde(with = "Name")]
    pub r#type: String,
}

impl HealthSpec {
    /// Also puts the kinds in `ignore` in lower case.
    pub(super) fn check(&mut self, keys: Field<'_>) {
        for (pattern, item) in self.ignore.iter_mut().zip(keys.get("ignore").items()) {
            let text = pattern.to_string();
            if !text.contains('/') && !text.starts_with('*') {
                item.flag("write kind/namespace/name, as in pod/ledger/migrate-*");
            }
            let (kind, rest) = text.split_at(text.find('/').unwrap_or(text.len()));
            match (kind.to_lowercase() + rest).parse() {
                Ok(lowered) => *pattern = lowered,
                Err(error) => item.flag(error),
            }
        }
    }
}

pub struct Steps {
    pub setup: Vec<Step>,
    pub main: Vec<Step>,
    pub teardown: Vec<Step>,
}

impl Steps {
    pub fn check(mut main: Vec<Step>, top: Field<'_>) -> Self {
        let mut names = Names::default();
        let setup = side_steps(top.get("setup"), SETUP_KEYS, &mut names);
        if top.get("steps").is_empty_list() {
            top.get("steps").flag("a suite needs at least one step");
        }
        let (count, mut is_testing) = (main.len(), false);
        for ((step, item), number) in main.iter_mut().zip(top.get("steps").items()).zip(1..) {
            names.claim(&step.name, item.get("name"), "step name");
            step.check(item);
            if step.precondition && is_testing {
                item.get("precondition").flag("preconditions must come before the other steps; move this one up");
            } else if step.precondition && number == count {
                item.get("precondition")
                    .flag("every step is a precondition, so nothing is tested; add the step to test");
            }
            is_testing |= !step.precondition;
            if number == count && !step.healthy {
                item.get("healthy").flag("the last step is always checked; remove this key");
                step.healthy = true;
            }
        }
        Self { setup, main, teardown: side_steps(top.get("teardown"), TEARDOWN_KEYS, &mut names) }
    }

    /// `nodes` are those of the kind config.
    pub fn check_drains(&self, top: Field<'_>, nodes: &[String]) {
        let workers = nodes.iter().filter(|node| node.starts_with("worker")).count();
        for (step, item) in self.main.iter().zip(top.get("steps").items()) {
            if step.action == Some(Action::DrainNodes) && workers < 2 {
                item.get("action").flag("a drained pod has nowhere to go; give `cluster.config` two workers or more");
            }
        }
    }

    /// Checks one name in a fault's `during`.
    pub fn check_faultable(&self, field: Field<'_>) {
        let name: String = field.read();
        let (name, all) = (name.trim(), self.main.iter().chain(&self.teardown));
        let message = match all.clone().find(|step| step.name == name) {
            Some(step) if step.precondition => format!("{} is a precondition, which is never faulted", quoted(name)),
            Some(_) => return,
            None if self.setup.iter().any(|step| step.name == name) => {
                format!("{} is part of setup, which is never faulted", quoted(name))
            }
            // The lack of steps has been reported.
            None if self.main.is_empty() => return,
            None => {
                let open = all.filter(|step| !step.precondition && !step.name.is_empty());
                let known: Vec<_> = open.map(|step| step.name.as_str()).collect();
                format!("no step is named {}; {}", quoted(name), hint(name, &known))
            }
        };
        field.flag(message);
    }
}

/// Setup or teardown, where a name is optional and a bare command is a step.
fn side_steps(list: Field<'_>, keys: &[&str], names: &mut Names) -> Vec<Step> {
    let mut steps = Vec::new();
    for (item, number) in list.items().into_iter().zip(1..) {
        let mut node = item.node.clone();
        if item.is_text() {
            node = YamlNode { at: node.at, value: Value::Map(Vec::new()) };
            node.set("run", item.node.value.clone());
        }
        if !item.has("name") {
            node.set("name", Value::Text(format!("{}-{number}", list.key)));
        }
        let item = Field { node: &node, ..item };
        let step: Step = item.read_among(Some(keys), &[]);
        names.claim(&step.name, item.get("name"), "step name");
        item.require("run");
        steps.push(step);
    }
    steps
}

/// The schema of a step in `setup` or `teardown`.
pub struct SideStep<const TEARDOWN: bool>;

impl<const TEARDOWN: bool> JsonSchema for SideStep<TEARDOWN> {
    fn schema_name() -> Cow<'static, str> {
        if TEARDOWN { "TeardownStep" } else { "SetupStep" }.into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let (mut step, keys) = (Step::json_schema(generator), if TEARDOWN { TEARDOWN_KEYS } else { SETUP_KEYS });
        schema::properties(&mut step).retain(|key, _| keys.contains(&key.as_str()));
        step.insert("required".into(), Json::from(["run"]));
        step
    }
}
