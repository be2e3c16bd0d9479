//! The reasons that Kubernetes gives in statuses and events, and the rows in which `kubectl get` prints them.

use super::fact::FailedOperation::*;
use super::fact::RootError::*;
use super::fact::{FailedOperation, RootError};
use crate::class::Class;

#[derive(Clone, Copy)]
pub enum Reason {
    Failed(FailedOperation),
    Is(RootError),
}

use Reason::{Failed, Is};

/// A live run looks up a `reason` field here. In a log each counts as a word, in this very case.
pub const REASONS: &[(Reason, &[&str])] = &[
    (Failed(FetchChart), &["ChartPullError", "IndexationFailed", "InvalidChartReference", "OCIArtifactPullFailed"]),
    (Failed(FetchSource), &["GitOperationFailed"]),
    (
        Failed(ResolveOperator),
        &["ResolutionFailed", "ErrorPreventedResolution", "InstallPlanMissing", "RequirementsNotMet"],
    ),
    (Is(BundleNotUnpacked), &["BundleUnpackFailed"]),
    (Is(NoOperatorGroup), &["NoOperatorGroup", "TooManyOperatorGroups", "UnsupportedOperatorGroup"]),
    (
        Failed(PullImage),
        &["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ImageInspectError", "RegistryUnavailable"],
    ),
    (Failed(SetUpPodNetwork), &["NetworkNotReady", "NetworkPluginNotReady", "FailedCreatePodSandBox"]),
    (Failed(Schedule), &["FailedScheduling", "OutOfcpu", "OutOfmemory", "OutOfpods"]),
    (
        Failed(ProvideVolume),
        &["FailedMount", "FailedAttachVolume", "FailedMapVolume", "FailedBinding", "ProvisioningFailed"],
    ),
    (
        Failed(ProvideLoadBalancer),
        &[
            "SyncLoadBalancerFailed",
            "CreatingLoadBalancerFailed",
            "AllocationFailed",
            "FailedBuildModel",
            "FailedDeployModel",
        ],
    ),
    (Is(NeverPulled), &["ErrImageNeverPull"]),
    (Is(ContainerConfig), &["CreateContainerConfigError"]),
    (Is(NotOnThisNode), &["SysctlForbidden"]),
    (Is(OomKilled), &["OOMKilled", "OOMKilling", "SystemOOM"]),
    (Is(Evicted), &["Evicted"]),
    (Is(Restarting), &["CrashLoopBackOff", "RunContainerError"]),
    (Is(EndedInFailure), &["BackoffLimitExceeded"]),
    (Is(ProgressDeadline), &["ProgressDeadlineExceeded"]),
    (Is(ApiServiceDown), &["FailedDiscoveryCheck", "MissingEndpoints"]),
    (Is(BeingDeleted), &["SomeFinalizersRemain", "SomeResourcesRemain"]),
];

/// Rows of `kubectl get` whose meaning lies in their columns.
pub const ROWS: &[(RootError, &[&str])] = &[
    // A pod: READY, STATUS, RESTARTS.
    (Restarting, &[r"\b\d+/\d+ (Init:)?Error [1-9]"]),
    (EndedInFailure, &[r"\b\d+/\d+ ((Init:)?Error|StartError|ContainerStatusUnknown|DeadlineExceeded) 0\b"]),
    (ListedTerminating, &[r"\b\d+/\d+ Terminating \d"]),
    // A Job: STATUS, COMPLETIONS.
    (EndedInFailure, &[r"^\S+ Failed 0/\d+ \d"]),
    // A Service: TYPE, CLUSTER-IP, EXTERNAL-IP.
    (ListedPending, &[r"LoadBalancer \S+ <pending>"]),
    // A PVC: STATUS, with no VOLUME or CAPACITY.
    (NoVolume, &[r"^(\S+ ){1,2}Pending (\S+ )?(<unset> )?\d+[smhd]\w*$"]),
    // A namespace, a PVC or a PV: STATUS.
    (BeingDeleted, &[r"^(\S+ ){1,3}Terminating (\d+[smhd]\w*$|\S+ \d+[MGT]i )"]),
    // Endpoints: ENDPOINTS, AGE.
    (SaysNoBackend, &[r"^(\S+ ){1,2}<none> \d+[smhd]\w*$"]),
];

/// Later events about the same pod or image, which show that a trouble has passed.
pub const CLEARED_BY: &[(&[Class], &[&str])] = &[
    (&[Class::LoadBalancerPending], &[r"EnsuredLoadBalancer|LoadBalancer [\d.]+ [\da-z][\w.:-]+ \d+:"]),
    (&[Class::HostPortConflict, Class::Unschedulable], &[r"successfully assigned"]),
    (&[Class::Unschedulable], &[r"\b\d+/\d+ (Running|Completed) \d"]),
    // Helm 3 names only the first object that is not ready.
    (
        &[Class::LoadBalancerPending, Class::VolumeUnavailable],
        &[r"\[debug\] (deployment|statefulset|daemonset) is not ready"],
    ),
    (&[Class::StuckTerminating], &[r"destruction complete"]),
    (&[Class::ImagePullSlow, Class::ImageUnavailable], &[r"successfully pulled image|already present on machine"]),
    // The kubelet turns to the image once the pod has its node, its volumes and its network.
    (
        &[Class::Unschedulable, Class::VolumeUnavailable, Class::NetworkNotReady],
        &[r"pulling image|already present on machine"],
    ),
    (
        &[Class::Unschedulable, Class::VolumeUnavailable, Class::NetworkNotReady, Class::ConfigMissing],
        &[r"(started|created) container|container (started|created)"],
    ),
    (&[Class::VolumeUnavailable], &[r"ProvisioningSucceeded"]),
    (&[Class::ConfigMissing], &[r"SuccessfulCreate"]),
    (&[Class::NetworkNotReady], &[r"\bNodeReady\b"]),
];
