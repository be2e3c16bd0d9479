//! `kill-pod`

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Rules, Verb};
use crate::evidence::{Evidence, Object, ObjectRef};
use crate::format::spelling::{Count, Span, is_default, words};
use crate::format::{Field, Pattern, pattern};

/// A pod of each workload gets SIGKILL and is deleted. A hit is a pod killed.
///
/// Pods with no owner are spared unless `workloads` is given. So are pods that had started before the fault, unless
/// `after_writes` is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct KillPod {
    /// Globs over `name`, `kind/name`, `namespace/name` and `kind/namespace/name`. Default: all.
    #[serde(deserialize_with = "pattern::lower_case")]
    pub workloads: Vec<Pattern>,
    /// Once its first container has started, or once it is ready. Default `starting`.
    #[serde(skip_serializing_if = "is_default")]
    pub when: KillWhen,
    /// How long after `when`. Default `0s`.
    #[serde(with = "Span", skip_serializing_if = "is_default")]
    pub after: Duration,
    /// How many pods of each workload are killed. Default 1.
    #[serde(with = "Count")]
    pub times: Option<u32>,
    /// In place of `when`: once the workload has made this many writes to the API. The last is stored, and the pod is
    /// killed before it hears so. Leases, Events and writes that change nothing do not count. A Lease that the pod held
    /// is released, so that its successor need not wait for that to run out.
    #[serde(with = "Count")]
    pub after_writes: Option<u32>,
    /// For `after_writes`: count only these. Default: all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub verbs: Vec<Verb>,
    /// For `after_writes`: count only writes to a path that one of these globs matches. Default: all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<Pattern>,
}

words!(KillWhen: Starting Ready);

impl KillPod {
    /// Nothing would replace a pod with no owner, so that one must be asked for by name.
    pub fn selects(&self, pod: &Object, workload: &ObjectRef) -> bool {
        super::selects(&self.workloads, workload) && (pod.owner_uid().is_some() || !self.workloads.is_empty())
    }

    /// Whether the pod has got as far as `when`.
    pub fn is_due(&self, pod: &Object) -> bool {
        let has_started = |status: &serde_json::Value| status["state"]["running"].is_object();
        super::is_running(pod)
            && match self.when {
                KillWhen::Starting => pod.container_statuses().any(has_started),
                KillWhen::Ready => pod.is_true("Ready"),
            }
    }
}

impl Rules for KillPod {
    fn checked(self, keys: Field<'_>, _: Option<&[String]>) -> Self {
        let (idle_keys, why) = match self.after_writes {
            Some(_) => (["when", "after"], "has no effect with `after_writes`; remove one of the two"),
            None => (["verbs", "paths"], "has no effect without `after_writes`; add that, or remove this key"),
        };
        idle_keys.into_iter().filter(|key| keys.has(key)).for_each(|key| keys.get(key).flag(why));
        super::check_paths(&self.paths, keys);
        self
    }

    fn why_missed(&self, evidence: &Evidence) -> String {
        if self.after_writes.is_some() {
            "no workload that it selects made that many writes, of those that it counts, while it was armed"
        } else if !super::created(evidence).any(|object| object.is("", "Pod")) {
            "the steps started no pod"
        } else if !self.after.is_zero() {
            "no pod that it selects was still running, with the fault armed, at `after`; a longer `healthy.stable_for` gives it time"
        } else if self.when == KillWhen::Ready {
            "no pod of a workload that it selects became ready while it was armed"
        } else {
            "no pod of a workload that it selects started while it was armed, and ran long enough to be killed"
        }
        .into()
    }
}
