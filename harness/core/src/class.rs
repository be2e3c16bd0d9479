//! The names of the failure classes.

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
    RolloutStalled,
    /// Also what a class of a later release is read as.
    #[serde(other)]
    Unknown,
}

impl Class {
    /// Whether a failure of this class is the one that `known_failure: known` describes: a suite may be older
    /// than the class, and name the one that such a failure had then.
    pub fn answers_to(self, known: Class) -> bool {
        self == known || self.formerly().contains(&known)
    }

    fn formerly(self) -> &'static [Class] {
        use Class::*;
        match self {
            FieldManagerConflict => &[ReleaseConflict, Unknown],
            WriteConflict => &[CrashLoop, FailedPodsLeft, RolloutStalled, Unknown],
            ObjectTooLarge => &[CrdMissing, ApiServerUnavailable, FailedPodsLeft, Unknown],
            ChartUnavailable => &[DnsFailure, ImageUnavailable, ImagePullSlow, Unknown],
            CrdStoredVersion => &[ImmutableField, Unknown],
            InvalidManifest => &[Unknown],
            StuckTerminating => {
                &[AdmissionDenied, ReleaseConflict, VolumeUnavailable, RbacDenied, RolloutStalled, Unknown]
            }
            EvictionBlocked => &[ApiServerUnavailable, RolloutStalled, Unknown],
            PodEvicted => &[OomKilled, ClusterSetup, FailedPodsLeft, RolloutStalled, Unknown],
            SecurityContext => &[ConfigMissing, CrashLoop, FailedPodsLeft, RolloutStalled, Unknown],
            ApiserviceUnavailable => &[ApiServerUnavailable, CrdMissing, RolloutStalled, Unknown],
            ClusterAccess => &[ApiServerUnavailable, RbacDenied, CrashLoop, FailedPodsLeft, Unknown],
            WaitedTooEarly => &[RolloutStalled, Unknown],
            ServiceUnreachable => &[CrashLoop, FailedPodsLeft, ProbeFailing, RolloutStalled, Unknown],
            _ => &[],
        }
    }
}
