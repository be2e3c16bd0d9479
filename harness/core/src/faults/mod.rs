//! The faults that a scenario can ask for. Each is one file here, with its keys and its rules, and one line in the list.

mod busy_api_server;
mod dns_outage;
mod held_port;
mod interrupt_step;
mod kill_pod;
mod late_crd;
mod late_endpoints;
mod nodes;
mod same_node;
mod slow_controllers;
mod slow_image_pull;
mod slow_load_balancer;
mod slow_node;
mod slow_termination;

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use busy_api_server::*;
pub use dns_outage::*;
pub use held_port::*;
pub use interrupt_step::*;
pub use kill_pod::*;
pub use late_crd::*;
pub use late_endpoints::*;
pub use same_node::*;
pub use slow_controllers::*;
pub use slow_image_pull::*;
pub use slow_load_balancer::*;
pub use slow_node::*;
pub use slow_termination::*;

use crate::evidence::{Evidence, Object, ObjectRef};
use crate::format::spelling::Limit;
use crate::format::yaml::Value;
use crate::format::{Field, Pattern, SourceFile, nearest, print, schema};

macro_rules! kinds {
    ($($kind:ident),* $(,)?) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::EnumDiscriminants)]
        #[serde(tag = "type", rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        #[strum_discriminants(name(Type), vis(), derive(Serialize, Deserialize, JsonSchema, strum::IntoStaticStr))]
        #[strum_discriminants(serde(rename_all = "kebab-case"), strum(serialize_all = "kebab-case"))]
        pub enum FaultKind { $($kind($kind)),* }

        impl FaultKind {
            fn rules(&self) -> &dyn Rules {
                match self { $(Self::$kind(kind) => kind),* }
            }

            fn read(r#type: Type, keys: Field<'_>, nodes: Option<&[String]>) -> Self {
                match r#type { $(Type::$kind => Self::$kind(keys.read_among::<$kind>(None, SHARED_KEYS).checked(keys, nodes))),* }
            }

            fn schemas(generator: &mut SchemaGenerator) -> Vec<(Type, Schema)> {
                vec![$((Type::$kind, $kind::json_schema(generator))),*]
            }
        }
    };
}

kinds! {
    SlowLoadBalancer,
    BusyApiServer,
    HeldPort,
    SameNode,
    SlowImagePull,
    SlowNode,
    DnsOutage,
    InterruptStep,
    KillPod,
    LateCrd,
    LateEndpoints,
    SlowControllers,
    SlowTermination,
}

/// What a fault's file says besides its keys.
trait Rules {
    /// Checks what spans several keys, and resolves the names of nodes if the kind config's `nodes` are known.
    fn checked(self, _keys: Field<'_>, _nodes: Option<&[String]>) -> Self
    where
        Self: Sized,
    {
        self
    }

    fn why_missed(&self, evidence: &Evidence) -> String;

    fn note(&self, _evidence: &Evidence) -> Option<String> {
        None
    }

    fn lasts_for_each_workload(&self) -> bool {
        false
    }

    fn can_be_met_by(&self, object: &Object) -> bool {
        is_running(object)
    }
}

/// Whether it is a pod or a Job that has not come to its end.
fn is_running(object: &Object) -> bool {
    let is_pod = object.is("", "Pod") && !matches!(object.text("/status/phase"), "Succeeded" | "Failed");
    let is_job = object.is("batch", "Job") && !object.is_true("Complete") && !object.is_true("Failed");
    (is_pod || is_job) && !object.terminating()
}

fn check_paths(paths: &[Pattern], keys: Field<'_>) {
    for (path, item) in paths.iter().zip(keys.get("paths").items()) {
        if !path.to_string().starts_with(['/', '*', '{']) {
            item.flag("a path starts with /, as in /version");
        }
    }
}

/// What came to be during the attempt.
fn created(evidence: &Evidence) -> impl Iterator<Item = &Object> {
    evidence.objects.iter().filter(|seen| seen.created_at.is_some()).map(|seen| &seen.object)
}

fn is_pending(object: &Object) -> bool {
    is_running(object) && object.text("/status/phase") == "Pending"
}

impl FaultKind {
    /// The fault's `type`.
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

/// In JSON it has the suite's own spelling.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    #[serde(flatten)]
    pub kind: FaultKind,
    /// Names of steps or teardown steps. Empty means the whole attempt.
    #[serde(default)]
    pub during: Vec<String>,
    /// Ends the fault this long after its first hit.
    #[serde(default, rename = "for", with = "Limit")]
    pub lasts: Option<Duration>,
}

const SHARED_KEYS: &[&str] = &["type", "during", "for"];

/// Read apart from a kind's own keys, since serde would lose the places of values in a tagged enum.
#[derive(Deserialize, JsonSchema)]
struct SharedKeys {
    r#type: Type,
    /// Names of steps or teardown steps, but not of preconditions. Default: the whole attempt.
    #[serde(default)]
    during: Vec<String>,
    /// Ends the fault this long after its first hit. Default: no limit.
    ///
    /// The attempt waits for this time to pass, or with `during` the next step does. The wait does not count towards
    /// `healthy.within`, and health must hold after it. If nothing is left that could meet the fault, it is lifted
    /// early, and `lasted` in the results says when.
    #[serde(default, with = "Limit")]
    r#for: Option<Duration>,
}

impl Fault {
    /// `None` when its type is not known.
    pub(crate) fn read(item: Field<'_>, nodes: Option<&[String]>) -> Option<Self> {
        let may_be_type = |key: &str| !item.has("type") && nearest(key, &["type"]).is_some();
        let shared = item.pick(|key| SHARED_KEYS.contains(&key) || may_be_type(key));
        let SharedKeys { r#type, during, r#for } = Field { node: &shared, ..item }.read();
        let during = during.iter().map(|step| step.trim().to_owned()).collect();
        let keys = Field { key: r#type.into(), ..item };
        item.get("type").is_sound().then(|| Self { kind: FaultKind::read(r#type, keys, nodes), during, lasts: r#for })
    }

    /// This fault with another value for one key, if a suite could say so. It is how `bisect` varies any key.
    pub fn with(&self, key: &str, text: &str) -> Option<Self> {
        let (mut node, source) = (print::tree(self), SourceFile::new(Path::new("")));
        node.set(key, Value::Text(text.to_owned()));
        let fault = Self::read(source.field("faults", &node), None);
        fault.filter(|_| source.problems.borrow().is_empty())
    }

    /// Why it may have had no hit. The sentence goes on from "it never hit:".
    pub fn why_missed(&self, evidence: &Evidence) -> String {
        self.kind.rules().why_missed(evidence)
    }

    /// What the user should know though it hit.
    pub fn note(&self, evidence: &Evidence) -> Option<String> {
        self.kind.rules().note(evidence)
    }

    /// Whether this object under test could still feel the fault, so that a running `for` must be waited out.
    pub fn can_be_met_by(&self, object: &Object) -> bool {
        self.kind.rules().can_be_met_by(object)
    }

    /// Whether it stops a controller in the middle of its work, which the next must then take up.
    pub fn kills_after_writes(&self) -> bool {
        matches!(self.kind, FaultKind::KillPod(KillPod { after_writes: Some(_), .. }))
    }

    /// Whether it strikes at one point of the software's work, and is then over.
    pub fn strikes_once(&self) -> bool {
        self.kills_after_writes() || matches!(self.kind, FaultKind::BusyApiServer(BusyApiServer { times: Some(1), .. }))
    }

    /// Whether `for` is counted for each workload and step from its own first hit.
    pub fn lasts_for_each_workload(&self) -> bool {
        self.kind.rules().lasts_for_each_workload()
    }
}

/// One line of YAML, to paste into a suite.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print::line(&print::tree(self)).unwrap_or_default())
    }
}

impl JsonSchema for Fault {
    fn schema_name() -> Cow<'static, str> {
        "Fault".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut kinds = Vec::new();
        for (r#type, mut kind) in FaultKind::schemas(generator) {
            let properties = schema::properties(&mut kind);
            properties.append(schema::properties(&mut SharedKeys::json_schema(generator)));
            properties.insert("type".into(), json!({"const": r#type}));
            let mut required = kind.remove("required").unwrap_or(json!([]));
            required.as_array_mut().into_iter().for_each(|required| required.push(json!("type")));
            kind.insert("required".into(), required);
            kinds.push(kind);
        }
        json_schema!({"oneOf": kinds})
    }
}

/// Whether a filter such as `workloads` lets an object through, by `name`, `kind/name`, `namespace/name` or all three.
pub fn selects(filter: &[Pattern], object: &ObjectRef) -> bool {
    let ObjectRef { kind, namespace, name } = object;
    let names = [name.clone(), format!("{kind}/{name}"), format!("{namespace}/{name}"), object.path()];
    // The patterns are in lower case, and a step's name need not be.
    Pattern::admits(filter, &names.map(|name| name.to_lowercase()))
}
