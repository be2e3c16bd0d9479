//! The suite file as a JSON Schema, for editors.
//!
//! These types are never built. They describe the file as it is written, and their comments are the help that an
//! editor shows. A test holds their keys and words to those that the reader takes.
#![expect(dead_code)]

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};
use strum::VariantArray;

use super::limits;

pub fn schema() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(allow_anchor_keys));
    let mut schema = settings.into_generator().into_root_schema_for::<Suite>();
    allow_any_case(schema.as_object_mut().into_iter().flat_map(|object| object.values_mut()).collect());
    schema.to_value()
}

fn allow_anchor_keys(schema: &mut Schema) {
    if schema.get("additionalProperties") == Some(&json!(false)) {
        schema.insert("patternProperties".into(), json!({"^x-": true}));
    }
}

/// Keeps each list of words, which editors offer as completions, and adds a pattern for their other spellings.
fn allow_any_case(mut pending: Vec<&mut Value>) {
    while let Some(value) = pending.pop() {
        let words = value.get("enum").cloned().or_else(|| value.get("const").map(|word| json!([word])));
        let texts = words.clone().and_then(|words| serde_json::from_value::<Vec<String>>(words).ok());
        match (value, texts) {
            (Value::Object(object), Some(texts)) => {
                let either = |c: char| if c.is_alphabetic() { format!("[{c}{}]", c.to_uppercase()) } else { c.into() };
                let spellings: Vec<String> = texts.iter().map(|text| text.chars().map(either).collect()).collect();
                object.retain(|key, _| key != "enum" && key != "const");
                object.insert(
                    "anyOf".into(),
                    json!([{"enum": words}, {"pattern": format!("^({})$", spellings.join("|"))}]),
                );
            }
            (Value::Object(object), None) => pending.extend(object.values_mut()),
            (Value::Array(items), _) => pending.extend(items),
            _ => {}
        }
    }
}

/// A suite for unkind: what to install on a kind cluster, and under which faults.
#[derive(JsonSchema)]
#[schemars(title = "unkind suite", deny_unknown_fields)]
struct Suite {
    /// The version of the suite format.
    version: Version,
    /// Names the suite in reports.
    name: Text,
    /// Variants of this suite: each key has a list of values or a glob of files, and steps see it as a variable.
    matrix: Option<BTreeMap<String, List<Text>>>,
    /// Variables for the steps. A value may hold ${NAME}.
    env: Option<BTreeMap<String, Option<Text>>>,
    cluster: Option<Cluster>,
    /// Images from the local engine, which the nodes pull by these names.
    images: Option<List<Either<Text, Image>>>,
    /// Run once for each cluster, without faults. What it installs stays.
    setup: Option<List<Either<Text, SetupStep>>>,
    /// The commands under test, in order.
    steps: List<Step>,
    /// An uninstall, run and judged after the health check.
    teardown: Option<List<Either<Text, TeardownStep>>>,
    healthy: Option<Healthy>,
    /// Run after the baseline, which has no faults.
    scenarios: Option<List<Scenario>>,
    /// Attempts of the baseline. Default 1.
    repeat: Option<Whole<1, { limits::REPEAT }>>,
    /// The class with which the baseline is known to fail.
    known_failure: Option<Class>,
}

/// The kind cluster. Values may hold ${NAME}.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Cluster {
    /// The path of a kind config. Default: one node.
    config: Option<Text>,
    /// A fixed name, for scripts that need one.
    name: Option<Text>,
    /// Whether unkind gives LoadBalancer Services their addresses. Default true.
    load_balancer: Option<Either<Flag, Variable>>,
    /// `recreate` makes a new cluster for each attempt. Default auto.
    reset: Option<Either<Reset, Variable>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Image {
    /// An image of the local engine.
    name: Option<Text>,
    /// In place of a name: the path of a `docker save` or OCI archive.
    archive: Option<Text>,
    /// Put it on the nodes beforehand, so that it is never pulled.
    preload: Option<Either<Flag, Variable>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct SetupStep {
    name: Option<Text>,
    #[schemars(flatten)]
    command: Command,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Step {
    name: Text,
    #[schemars(flatten)]
    command: Command,
    /// Also check health after this step. The last step is always checked.
    healthy: Option<Flag>,
    /// Never faulted, and its failure is an error: for installing the previous release.
    precondition: Option<Flag>,
    /// What to run, in place of `run`, when trying recovery.
    retry: Option<Text>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct TeardownStep {
    name: Option<Text>,
    #[schemars(flatten)]
    command: Command,
    /// What to run, in place of `run`, when trying recovery.
    retry: Option<Text>,
}

#[derive(JsonSchema)]
struct Command {
    /// A script for `bash -eo pipefail`, run in the suite's folder.
    run: Text,
    /// Default 10m.
    timeout: Option<Span>,
}

/// What must hold after the steps.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Healthy {
    /// How long the cluster has to become healthy. Default 2m.
    within: Option<Span>,
    /// How long it must then stay so. Default 5s.
    stable_for: Option<Span>,
    conditions: Option<List<Condition>>,
    /// Objects not to judge, as globs over kind/namespace/name.
    ignore: Option<List<Text>>,
    /// A command that must succeed, retried until `within`.
    run: Option<Text>,
    /// Fail on more container restarts than this. Default: no limit.
    max_restarts: Option<Whole<0, { limits::RESTARTS }>>,
}

/// Every object of the resource must have the condition True, and there must be one.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Condition {
    /// As kubectl takes it, such as ledgers.example.test.
    resource: Text,
    /// Such as Available.
    r#type: Text,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Scenario {
    name: Text,
    faults: Option<List<Fault>>,
    /// Attempts of this scenario. Default 1.
    repeat: Option<Whole<1, { limits::REPEAT }>>,
    /// The class of a bug that is not fixed yet.
    known_failure: Option<Class>,
    /// The verdict when a fault never hits. Default inconclusive.
    if_not_hit: Option<IfNotHit>,
}

#[derive(JsonSchema)]
#[schemars(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
enum Fault {
    /// LoadBalancer Services get their addresses late.
    SlowLoadBalancer {
        /// From the moment that the Service appears, or `never`.
        delay: Either<Span, Never>,
        /// Globs over name and namespace/name. Default all.
        services: Option<List<Text>>,
        #[schemars(flatten)]
        when: When,
    },
    /// Requests fail as an overloaded API server fails them.
    BusyApiServer {
        /// Default error.
        mode: Option<Mode>,
        /// For mode error. Default 500.
        status: Option<Status>,
        /// For mode slow, which needs it.
        latency: Option<Span>,
        /// The share of requests affected, as 0.5 or 50%. Default 1.
        rate: Option<Text>,
        /// Default all.
        clients: Option<Clients>,
        /// Globs over name, kind/name, namespace/name and kind/namespace/name. Default all.
        workloads: Option<List<Text>>,
        /// Default all.
        verbs: Option<List<Verb>>,
        /// Globs over names such as pods, pods/log and deployments.apps. Default all.
        resources: Option<List<Text>>,
        #[schemars(flatten)]
        when: When,
    },
    /// A process outside Kubernetes listens on a port of the nodes.
    HeldPort {
        port: Whole<1, 65535>,
        /// Default tcp.
        protocol: Option<Protocol>,
        /// all, workers, or names and globs such as worker2. Default all.
        nodes: Option<List<Text>>,
        #[schemars(flatten)]
        when: When,
    },
    /// A replacement pod lands beside the pod that it replaces, if the scheduler allows.
    SameNode {
        #[schemars(flatten)]
        when: When,
    },
    /// The kubelet's pulls are slow. Needs delay, bandwidth or rate_limited.
    SlowImagePull {
        /// Added to each pull.
        delay: Option<Span>,
        /// Such as 2MB/s, 512KiB/s or 10Mbit/s.
        bandwidth: Option<String>,
        /// Answer 429.
        rate_limited: Option<Flag>,
        /// Globs over image names. Default all.
        images: Option<List<Text>>,
        #[schemars(flatten)]
        when: When,
    },
    /// Nodes get less CPU.
    SlowNode {
        /// For each node, as 0.25 or 250m.
        cpus: Text,
        /// all, workers, or names and globs such as worker2. Default: the workers, or with none, all.
        nodes: Option<List<Text>>,
        #[schemars(flatten)]
        when: When,
    },
}

#[derive(JsonSchema)]
struct When {
    /// Names of steps or teardown steps. Default: the whole attempt.
    during: Option<List<Text>>,
    /// Ends the fault this long after its first hit.
    r#for: Option<Span>,
}

macro_rules! words {
    ($($name:ident: $($word:ident)*;)*) => {$(
        #[derive(JsonSchema)]
        #[schemars(rename_all = "lowercase")]
        enum $name { $($word),* }
    )*};
}

words! {
    Reset: Auto Recreate;
    IfNotHit: Inconclusive Skip;
    Never: Never;
    Mode: Error Throttle Slow Reset;
    Clients: All Steps Pods;
    Verb: Get List Watch Create Update Patch Delete DeleteCollection;
    Protocol: Tcp Udp;
    FlagWord: True False Yes No Y N On Off;
}

macro_rules! scalars {
    ($($name:ident: $schema:tt;)*) => {$(
        struct $name;

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

scalars! {
    Version: {"enum": [1, "1", "1.0"]};
    Text: {"type": ["string", "number", "boolean"]};
    Variable: {"type": "string", "pattern": r"\$\{"};
    Status: {"enum": [500, 503, 504, "500", "503", "504"]};
    Span: {
        "anyOf": [{"type": "string", "pattern": r"^ *(0|([0-9]*\.?[0-9]+ *[hHmMsS][a-zA-Z]* *)+)$"}, {"const": 0}],
        "examples": ["30s", "1m30s", "5m"]
    };
    Class: {"type": "string", "enum": (crate::class::Class::VARIANTS)};
}

type Flag = Either<bool, FlagWord>;
/// A lone value is a list of one.
type List<T> = Either<Vec<T>, T>;

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
enum Either<A, B> {
    One(A),
    Other(B),
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
enum Whole<const LEAST: u32, const MOST: u32> {
    Number(#[schemars(range(min = LEAST, max = MOST))] u32),
    Quoted(#[schemars(regex(pattern = "^[0-9]+$"))] String),
}
