//! What was observed during an attempt, as plain data.
//!
//! Every time here is in seconds since the attempt began, by the harness's clock.

pub mod denial;
pub mod index;
mod object;
pub mod owners;
mod resource;
mod secrets;
mod timeline;

use serde::{Deserialize, Serialize};

use crate::class::Class;
use crate::facts::Readings;

pub use denial::{Denial, Denials, Permission};
pub use index::Index;
pub use object::{Object, ObjectRef};
pub use resource::ResourceType;
pub use secrets::{Mask, Secrets, looks_secret, url_password_spans, without_url_passwords};
pub use timeline::{excerpt, timeline};

/// The version of `evidence.json`.
pub const VERSION: u32 = 1;

/// All that the classifier gets. It holds nothing about which faults were asked for.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    pub version: u32,
    /// What ended the attempt; `None` when it passed.
    pub failure: Option<Failure>,
    /// When the failure was seen, or the attempt ended.
    pub ended_at: f64,
    /// The steps that ran, in order.
    pub steps: Vec<StepRecord>,
    /// What was unhealthy at `ended_at`, whether a step or the health check failed.
    pub problems: Vec<Problem>,
    /// Every object that the attempt created, changed or deleted; and, as context, the nodes and all
    /// pods, workloads, Services, EndpointSlices and webhook configurations that were there before.
    pub objects: Vec<Observed>,
    pub events: Vec<ClusterEvent>,
    pub logs: Vec<ContainerLog>,
    pub api_clients: Vec<ApiClient>,
    /// What RBAC refused the attempt's pods, and had not allowed by `ended_at`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub denials: Vec<Denial>,
    pub pulls: Vec<Pull>,
    /// Only when the cluster itself failed.
    pub node_logs: Vec<NodeLog>,
    /// The facts that texts gave before they were masked, where they no longer do.
    #[serde(skip_serializing_if = "Readings::is_empty")]
    pub readings: Readings,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "what", rename_all = "kebab-case")]
pub enum Failure {
    /// The last of `steps` exited with an error or timed out.
    Step,
    /// The health check after the last of `steps` ran out of time, or saw too many restarts.
    Unhealthy {
        within: f64,
        /// What `healthy.run` printed last, when it was what failed.
        output: Option<String>,
    },
    /// The last of `steps` broke its `expect`, or its action was blocked. Each of `problems` has a class.
    Unmet,
    /// The attempt was stopped early, as the pods in `problems` would not come right.
    Hopeless,
    /// One of `images` cannot run on the nodes. No step ran.
    Image { image: String, message: String },
    /// kind, the engine or a node failed.
    Cluster { message: String },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StepRecord {
    pub name: String,
    pub command: String,
    pub started_at: f64,
    pub ended_at: f64,
    /// The seconds that the step was allowed.
    pub timeout: f64,
    pub end: StepEnd,
    /// Both streams, merged. The middle of a long output is cut.
    pub output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepEnd {
    /// A signal is 128 plus its number.
    Exit(i32),
    TimedOut,
}

/// One reason why the cluster is not healthy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// `None` for `healthy.run`, and for a condition with no object to have it.
    pub object: Option<ObjectRef>,
    /// Reads on from the object's name ("has no address"); a whole clause when there is no object.
    pub message: String,
    /// What the check itself established, where the object's own status does not show it. A deeper cause outranks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<Class>,
}

impl Problem {
    pub fn of(object: ObjectRef, message: impl Into<String>) -> Self {
        Self { object: Some(object), message: message.into(), class: None }
    }

    pub fn without_object(message: impl Into<String>) -> Self {
        Self { object: None, message: message.into(), class: None }
    }

    pub fn classed(self, class: Class) -> Self {
        Self { class: Some(class), ..self }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Observed {
    /// As last seen. A Secret has its keys and no values.
    pub object: Object,
    /// Created, changed or deleted during the attempt, as opposed to context.
    pub touched: bool,
    /// `None` when it was there before the attempt.
    pub created_at: Option<f64>,
    /// When its spec or data last changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_at: Option<f64>,
    /// If that change only took back the one before it, as a rollback does: when that one was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undid_change_at: Option<f64>,
    pub deleted_at: Option<f64>,
    /// Each version whose [`crate::health::state`] differed from the one before, oldest first; of many, the
    /// first and the latest. It keeps what vanishes from the object: a missed progress deadline, or
    /// why a pod was waiting before a rollback deleted it.
    pub history: Vec<Snapshot>,
}

impl Observed {
    /// When it began to go, or went.
    pub fn terminating_since(&self) -> Option<f64> {
        self.history.iter().find(|snapshot| snapshot.terminating).map(|snapshot| snapshot.at).or(self.deleted_at)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub at: f64,
    /// [`crate::health::state`] at the time.
    pub state: String,
    /// Whether the object had a deletion timestamp.
    pub terminating: bool,
    /// The object's `status` at the time.
    pub status: serde_json::Value,
}

/// A Kubernetes Event.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ClusterEvent {
    pub first_at: f64,
    pub last_at: f64,
    pub count: u64,
    pub warning: bool,
    pub reason: String,
    pub message: String,
    pub object: ObjectRef,
    pub object_uid: String,
}

/// The end of the output of one run of a container.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ContainerLog {
    pub pod: ObjectRef,
    pub pod_uid: String,
    pub container: String,
    /// How many runs came before this one. The first run and the last two are kept.
    pub restart: u64,
    pub text: String,
}

/// What one caller asked of the API server, and what it got.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ApiClient {
    pub caller: Caller,
    pub first_at: f64,
    pub requests: u64,
    /// Requests that got 429, a 5xx or a broken connection.
    pub failed: u64,
    /// The latest requests, and a few earlier ones that failed and were not made again; oldest first.
    pub recent: Vec<ApiRequest>,
    /// What the caller belongs to, as a fault's `workloads` names it.
    #[serde(default)]
    pub workload: String,
    /// Each once, in the order in which they were first made.
    #[serde(default)]
    pub calls: Vec<ApiCall>,
    #[serde(default)]
    pub in_last_step: StepTraffic,
}

/// What a caller has done since the latest step began.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StepTraffic {
    /// Each once, in the order in which they were first made.
    pub calls: Vec<ApiCall>,
    /// Those of a pod that changed something, less Leases and Events; in order.
    pub writes: Vec<ApiWrite>,
    /// The latest call that failed, unless it has been made again.
    #[serde(default)]
    pub unrepeated: Option<ApiCall>,
    /// Those that had failed, and had not been made again when another failed.
    #[serde(default)]
    pub overtaken: Vec<ApiCall>,
}

impl StepTraffic {
    /// Takes in the answer to a call.
    pub fn follow_failures(&mut self, call: &ApiCall, has_failed: bool) {
        self.unrepeated.take_if(|failed| failed == call);
        if has_failed
            && let Some(earlier) = self.unrepeated.replace(call.clone())
            && !self.overtaken.contains(&earlier)
        {
            self.overtaken.push(earlier);
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ApiWrite {
    #[serde(flatten)]
    pub call: ApiCall,
    /// Of the object.
    pub name: String,
}

impl ApiClient {
    pub fn new(caller: Caller, workload: String, first_at: f64) -> Self {
        let (recent, calls, in_last_step) = (Vec::new(), Vec::new(), StepTraffic::default());
        Self { caller, first_at, requests: 0, failed: 0, recent, workload, calls, in_last_step }
    }

    /// All that could hold a secret.
    pub fn texts(&mut self) -> Vec<&mut String> {
        let StepTraffic { calls, writes, unrepeated, overtaken } = &mut self.in_last_step;
        let calls = self.calls.iter_mut().chain(calls).chain(unrepeated).chain(overtaken);
        let mut texts: Vec<_> = calls.map(|call| &mut call.path).collect();
        texts.extend(writes.iter_mut().flat_map(|write| [&mut write.call.path, &mut write.name]));
        for request in &mut self.recent {
            texts.push(&mut request.path);
            texts.extend(request.refusal.as_mut().map(|refusal| &mut refusal.message));
        }
        texts
    }
}

/// What a fault's `verbs` and `paths` can aim at.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ApiCall {
    pub verb: String,
    pub path: String,
}

impl ApiCall {
    /// The end of its path, from the resource on: `pods/web/log`. Empty for discovery and the like.
    pub fn object(&self) -> &str {
        let start = if self.path.starts_with("/apis/") {
            4
        } else if self.path.starts_with("/api/") {
            3
        } else {
            return "";
        };
        let rest = self.path.splitn(start + 1, '/').nth(start).unwrap_or_default();
        let in_namespace = rest.strip_prefix("namespaces/").and_then(|rest| rest.split_once('/'));
        in_namespace.map(|(_, object)| object).filter(|object| !["status", "finalize"].contains(object)).unwrap_or(rest)
    }

    /// For a probe about it: `get-api-v1-pods`.
    pub fn name(&self) -> String {
        format!("{}{}", self.verb, self.path.replace('/', "-"))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Caller {
    Step(String),
    Pod(ObjectRef),
    /// In the cluster, with credentials that name no pod.
    Other(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ApiRequest {
    pub at: f64,
    pub verb: String,
    /// Without the query.
    pub path: String,
    /// `None` when the connection broke, or the caller gave up, before an answer.
    pub status: Option<u16>,
    /// The body of an answer of 400 or above.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refusal: Option<ApiStatus>,
    /// How long until the answer began, or until there could be none.
    pub seconds: f64,
}

/// Why the API server refused a request, from its `Status`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApiStatus {
    /// `Forbidden`, `Conflict`, `Invalid` and so on. A webhook's denial may have none.
    pub reason: String,
    pub message: String,
}

/// Whether an answer, or the lack of one, is the API server's failure rather than the caller's.
pub fn is_api_failure(status: Option<u16>) -> bool {
    status.is_none_or(|status| status == 429 || status >= 500)
}

/// One try by a node at pulling an image, as the pull proxy saw it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pull {
    /// In full: `docker.io/library/nginx:1.27`.
    pub image: String,
    pub node: String,
    pub started_at: f64,
    /// When its last request ended; `None` while one is under way.
    pub ended_at: Option<f64>,
    /// The first error status that it got, other than a challenge to authenticate.
    pub refused: Option<u16>,
    /// Whose answer that was. Older evidence does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused_by: Option<RefusedBy>,
    pub bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RefusedBy {
    /// `slow-image-pull`.
    Fault,
    /// The image's registry, or its token service.
    Registry,
    /// The registry's name does not resolve, or it is `localhost` and nothing listens on its port.
    NoSuchRegistry,
    /// The pull proxy, which could not get through to a registry that exists, or to the harness's own.
    Proxy,
}

impl Pull {
    /// Whether it failed through neither the image's name or secret nor a fault, so that no chart would have had it.
    pub fn failed_by_machine(&self) -> bool {
        match self.refused_by {
            Some(RefusedBy::Registry) => matches!(self.refused, Some(429 | 500..)),
            Some(RefusedBy::Proxy) => true,
            Some(RefusedBy::Fault | RefusedBy::NoSuchRegistry) | None => false,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NodeLog {
    pub node: String,
    pub text: String,
}

/// One line of the merged timeline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub at: f64,
    /// The end of something that lasted: a step, a health check, an armed fault, a pull.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<f64>,
    pub source: MomentSource,
    /// The step, fault or object.
    pub subject: String,
    pub text: String,
    /// A warning or a failure.
    #[serde(default)]
    pub bad: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MomentSource {
    Step,
    Health,
    Fault,
    Event,
    State,
    Api,
    Pull,
    /// The downtime probe.
    Service,
}
