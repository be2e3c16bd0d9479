//! `busy-api-server`

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Rules;
use crate::evidence::{Caller, Evidence, Object};
use crate::format::spelling::{Count, Rate, Span, is_default, words};
use crate::format::{Field, Pattern, pattern};

/// Requests fail as an overloaded API server fails them. A hit is a request affected.
///
/// `for` is counted for each workload and each step separately, so that a hook Job cannot use it up. A watch that is
/// already open is not disturbed, except by `reset` and `stale`. Helm and kubectl retry a 429 and fail on their first
/// 500, except that Helm 3's `--wait` retries errors for a minute.
///
/// Steps meet the fault through their kubeconfig, and pods through the `kubernetes` Service, where NetworkPolicy
/// applies as on plain kind. If that Service does not lead to unkind's proxy, the attempt is an `error`, whatever
/// `if_not_hit` says. A pod that calls without a ServiceAccount token is spared.
///
/// A pod that is told the API server's own address goes around the fault. unkind then names the workload and does not
/// count the fault as tested, so leave it out with `workloads`. A step that runs `kind get kubeconfig` goes around it
/// too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BusyApiServer {
    /// `error` answers with `status`; `throttle` with 429 and `Retry-After: 1`; `slow` adds `latency`; `reset` breaks
    /// the connection; `conflict` answers 409 to a write that carries a `resourceVersion`; `stale` delays watch events
    /// by `latency`. Default `error`.
    #[serde(skip_serializing_if = "is_default")]
    pub mode: BusyMode,
    /// For `error`: 500, 503 or 504. Default 500.
    #[serde(skip_serializing_if = "is_500")]
    pub status: u16,
    /// For `slow` and `stale`, which need it: added to each request, or to each event.
    #[serde(with = "Span")]
    pub latency: Option<Duration>,
    /// The share of requests affected, as 0.5 or 50%. Default 1.
    #[serde(with = "Rate", skip_serializing_if = "is_all")]
    pub rate: f64,
    /// Whose requests are affected. Default `all`.
    #[serde(skip_serializing_if = "is_default")]
    pub clients: Clients,
    /// Globs over `name`, `kind/name`, `namespace/name` and `kind/namespace/name`. A step is `step/NAME`. Default: all.
    #[serde(deserialize_with = "pattern::lower_case")]
    pub workloads: Vec<Pattern>,
    /// As in RBAC. Default: all.
    pub verbs: Vec<Verb>,
    /// Globs over names such as `pods`, `pods/log` and `deployments.apps`. Default: all, and discovery.
    #[serde(deserialize_with = "pattern::lower_case")]
    pub resources: Vec<Pattern>,
    /// Globs over the request's path, such as `/version`. An attempt's `api_calls` in the results lists the calls that
    /// were made, up to 500 a pod. Default: all.
    pub paths: Vec<Pattern>,
    /// Only the first this many requests of each workload and step. Default: no limit.
    #[serde(with = "Count")]
    pub times: Option<u32>,
}

words!(BusyMode: Error Throttle Slow Reset Conflict Stale);
words!(Clients: All Steps Pods);
words!(Verb: Get List Watch Create Update Patch Delete DeleteCollection);

fn is_500(status: &u16) -> bool {
    *status == 500
}

fn is_all(rate: &f64) -> bool {
    *rate >= 1.0
}

impl Default for BusyApiServer {
    fn default() -> Self {
        Self {
            mode: BusyMode::Error,
            status: 500,
            latency: None,
            rate: 1.0,
            clients: Clients::All,
            workloads: Default::default(),
            verbs: Default::default(),
            resources: Default::default(),
            paths: Default::default(),
            times: Default::default(),
        }
    }
}

impl Rules for BusyApiServer {
    fn checked(self, keys: Field<'_>, _: Option<&[String]>) -> Self {
        let mode = self.mode;
        let has_no_effect = |key, owner: BusyMode| {
            keys.get(key).flag(format_args!("has no effect in mode {mode}; write `mode: {owner}`, or remove it"));
        };
        if keys.has("mode") && !keys.get("mode").is_sound() {
            return self;
        }
        match (mode, self.status) {
            (BusyMode::Error, 500 | 503 | 504) => {}
            (BusyMode::Error, 429) => keys.get("status").flag("for 429, write `mode: throttle` instead"),
            (BusyMode::Error, _) => keys.get("status").flag("must be 500, 503 or 504"),
            _ => has_no_effect("status", BusyMode::Error),
        }
        super::check_paths(&self.paths, keys);
        match mode {
            BusyMode::Slow | BusyMode::Stale => keys.require("latency"),
            _ => has_no_effect("latency", BusyMode::Slow),
        }
        self
    }

    /// So that a hook Job cannot use it up.
    fn lasts_for_each_workload(&self) -> bool {
        true
    }

    fn can_be_met_by(&self, object: &Object) -> bool {
        self.clients != Clients::Steps && super::is_running(object)
    }

    fn why_missed(&self, evidence: &Evidence) -> String {
        let called =
            |by_step| evidence.api_clients.iter().any(|client| matches!(client.caller, Caller::Step(_)) == by_step);
        match self.clients {
            Clients::Pods if !called(false) => "no pod under test called the API server",
            Clients::Steps if !called(true) => "no step called the API server through the kubeconfig that it was given",
            Clients::All if evidence.api_clients.is_empty() => "no step, and no pod under test, called the API server",
            _ if self.rate < 1.0 => "no request both matched and was picked at this `rate`",
            _ if self.mode == BusyMode::Conflict => "no write that it selects carried a resourceVersion",
            _ if self.mode == BusyMode::Stale => "no watch that it selects got an event",
            _ => "no request matched its `during`, `workloads`, `verbs`, `resources` and `paths`; the results list the calls",
        }
        .into()
    }
}
