//! The failure classes.

mod table;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Class {
    LoadBalancerPending,
    ApiServerUnavailable,
    HostPortConflict,
    ImagePullSlow,
    ImageUnavailable,
    ArchMismatch,
    Unschedulable,
    VolumeUnavailable,
    ConfigMissing,
    WebhookUnavailable,
    CrdMissing,
    ImmutableField,
    RbacDenied,
    AdmissionDenied,
    ReleaseConflict,
    OomKilled,
    DnsFailure,
    NetworkNotReady,
    ClusterSetup,
    FieldManagerConflict,
    WriteConflict,
    ObjectTooLarge,
    ChartUnavailable,
    CrdStoredVersion,
    InvalidManifest,
    StuckTerminating,
    EvictionBlocked,
    PodEvicted,
    SecurityContext,
    ApiserviceUnavailable,
    ClusterAccess,
    NamespaceMissing,
    VersionSkew,
    OlmUnresolved,
    DanglingReference,
    ValueIgnored,
    WaitedTooEarly,
    ServiceUnreachable,
    Downtime,
    NotIdempotent,
    DataAtRisk,
    Leftovers,
    StaleConfig,
    CrashLoop,
    ProbeFailing,
    FailedPodsLeft,
    StateDiverged,
    RolloutStalled,
    /// Also what a class of a later release is read as.
    #[serde(other)]
    Unknown,
}

/// All that is known about one class.
pub struct ClassEntry {
    /// For the manual.
    pub meaning: &'static str,
    pub depth: Depth,
    pub shown_by: ShownBy,
    /// The classes that this one explains, when both fit.
    pub outranks: &'static [Class],
    /// Stands in for the object when a log names none.
    pub subject: &'static str,
    /// Reads on from the object's name.
    pub summary: &'static str,
    /// For when no more is known than the class, so it must hold for each of its causes.
    pub advice: &'static str,
}

/// From the deepest. Of several classes that fit a failure, the deepest is its class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Cause,
    /// A cause, unless another shows: a Service leads nowhere when its pods cannot get their image.
    Effect,
    Symptom(u8),
    /// Any cause to which only loose wording points.
    Hint,
    Stall,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShownBy {
    /// Only statuses and events.
    Objects,
    /// The log of the container that suffers from it, too.
    Containers,
    /// Whoever makes a request, be it a step or a pod.
    Callers,
}

impl Class {
    pub const fn entry(self) -> ClassEntry {
        table::entry(self)
    }

    pub fn depth(self) -> Depth {
        self.entry().depth
    }

    pub fn is_cause(self) -> bool {
        self.depth() <= Depth::Effect
    }

    pub fn outranks(self, other: Class) -> bool {
        self.entry().outranks.contains(&other)
    }
}
