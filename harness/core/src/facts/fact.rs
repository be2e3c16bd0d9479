//! One error as a typed fact: what was being done, to whom, and what went wrong at the root.

use serde::{Deserialize, Serialize};

use crate::class::Class;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErrorFact {
    pub operation: Option<FailedOperation>,
    pub peer: Option<Peer>,
    pub root: RootError,
    /// What follows from the three, and from where the text came.
    pub class: Class,
    pub support: Support,
}

/// How firmly a fact bears out its class, from the firmest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Support {
    /// A field or a known message spells out the cause.
    Stated,
    /// A status or an operation gives the class, and leaves room for a finer one: `ImagePullBackOff`.
    Implied,
    /// Only loose wording points to it.
    Hint,
}

/// From the most exact to the most general.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailedOperation {
    /// Fetching packages or source, or building or pushing an image.
    Build,
    FetchChart,
    /// Flux or Argo CD getting manifests from Git.
    FetchSource,
    /// OLM turning a Subscription into a running operator.
    ResolveOperator,
    CallWebhook,
    PullImage,
    SetUpPodNetwork,
    /// A probe that restarts its container: liveness or startup.
    ProbeLiveness,
    ProbeReadiness,
    /// The runtime starting a container or a sandbox.
    RunContainer,
    Schedule,
    ProvideVolume,
    ProvideLoadBalancer,
    CreateCluster,
    /// A client's survey of all API groups, which goes on when one of them fails.
    Discover,
    /// Rendering, parsing or validating manifests.
    Render,
    WaitForDeletion,
    WaitForAddress,
    /// `kubectl wait`, for anything but a deletion.
    WaitForObject,
    /// Helm's install, upgrade or rollback as a whole.
    Release,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Peer {
    /// Where a client goes when it has no kubeconfig.
    NoCluster,
    Kubelet,
    ClusterDns,
    AggregatedApi,
    Webhook,
    ChartRepository,
    Registry,
    /// A Service, by its name in the cluster's DNS.
    Service,
    ApiServer,
    /// An etcd that is addressed directly, and so is the software's own.
    Etcd,
    Loopback,
    Internet,
    /// A short name, or an address in a usual range for Services.
    LikelyService,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RootError {
    // Of the network and of HTTP. What these mean depends on the operation and the peer.
    Refused,
    BrokenOff,
    Cancelled,
    TimedOut,
    NoSuchHost,
    PlainHttp,
    BadCertificate,
    Unauthorized,
    Forbidden,
    NotFound,
    TooLarge,
    Unprocessable,
    TooManyRequests,
    ServerError,
    EtcdFailed,

    // Of the operating system.
    PortInUse,
    NoSpace,
    OutOfMemory,
    ExecFormat,
    ReadOnly,
    NotPermitted,
    OutOfWatches,
    Cgroups,

    // Of a program on a platform that it was not built for.
    /// `ExecFormat`, of a tool that scripts download.
    ForeignTool,
    NoLoader,
    Emulated,
    /// One that QEMU does not pass on.
    SystemCallMissing,
    PageSize,
    AddressSize,
    Instruction,

    // Of the API server.
    NoAnswer,
    NoKubeconfig,
    CredentialsRefused,
    NoPermission,
    AdmissionRefused,
    PodSecurity,
    OverQuota,
    OtherwiseForbidden,
    KindNotServed,
    /// `KindNotServed`, of a manifest in Helm's record of the release.
    StoredKindNotServed,
    Immutable,
    SelectorChanged,
    StoredVersionDropped,
    UnknownField,
    Invalid,
    AnnotationsTooLong,
    OverSizeLimit,
    OverGrpcLimit,
    FieldOwned,
    Modified,
    AlreadyExists,
    BeingDeleted,
    DisruptionBudget,
    NodePortTaken,
    NoEndpoints,
    ApiServiceDown,
    ConfigNotFound,
    NamespaceNotFound,
    ObjectNotFound,
    NothingMatches,

    // Of the scheduler, the kubelet and the controllers.
    NoFreePorts,
    NoRoom,
    NoNodeMatches,
    NodeNotReady,
    Tainted,
    VolumeElsewhere,
    NoVolume,
    OutOfPodAddresses,
    NoAddress,
    /// A row of `kubectl get` with no external address, as every such Service has on a local cluster.
    ListedPending,
    NoSuchImage,
    NeverPulled,
    PullTooSlow,
    PullRateLimit,
    WrongPlatform,
    ContainerConfig,
    RunsAsRoot,
    /// A seccomp or AppArmor profile, or a sysctl.
    NotOnThisNode,
    OomKilled,
    OverStorageLimit,
    Evicted,
    Restarting,
    EndedInFailure,
    ProgressDeadline,

    // Of installers and engines.
    WatchClosed,
    ReleaseBusy,
    SyncBusy,
    NeverDeployed,
    NameInUse,
    HookLeft,
    OwnedByAnother,
    ClaimedByTwoApps,
    KubeVersion,
    /// The chart's own `fail` or `required`.
    ChartRefuses,
    WaitRanOut,
    EngineDown,
    ClusterExists,
    KindConfig,
    KindTooOld,
    NoSuchCluster,
    ImageIncomplete,

    // Of getting a chart or a source.
    DependenciesMissing,
    LockOutOfSync,
    RepositoryNotAdded,
    NoSuchChart,
    NotAChart,
    NoSuchRevision,
    NoSuchPath,
    UnknownHostKey,
    SourceNotReady,

    // Of OLM.
    NotInCatalog,
    OrphanedOperator,
    NoOperatorGroup,
    BundleNotUnpacked,

    // Loose wording.
    SaysNoAddress,
    SaysNotReady,
    SaysNotStarted,
    SaysTerminating,
    /// A pod's row, which does not show for how long.
    ListedTerminating,
    SaysUnauthorized,
    SaysMalformed,
    SaysLongPull,
    SaysReleasePending,
    SaysNoBackend,
    SaysLeaseLost,

    // A reason of the program's own, which no state of the cluster explains.
    BadProgram,
    FailedAssertion,

    /// The operation failed, and no reason is recognised. Also what another release's root error is read as.
    #[serde(other)]
    Unspecified,
}

/// Where a text comes from, as far as it shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextSetting {
    /// A container's log, or an object's status.
    InCluster,
    /// It speaks of Kubernetes.
    Kubernetes,
    /// It speaks of a build, unit tests or a cloud, and not of Kubernetes.
    Elsewhere,
    Unclear,
}
