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
    CrashLoop,
    ProbeFailing,
    FailedPodsLeft,
    RolloutStalled,
    /// Also what a class of a later release is read as.
    #[serde(other)]
    Unknown,
}
