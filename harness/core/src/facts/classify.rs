//! From operation, peer and root error to a class.

use super::fact::FailedOperation::*;
use super::fact::RootError::*;
use super::fact::Support::*;
use super::fact::{FailedOperation, Peer, RootError, Support, TextSetting};
use crate::class::Class;

/// What is known of an error besides its root.
#[derive(Clone, Copy)]
pub struct Circumstances {
    pub operation: Option<FailedOperation>,
    pub peer: Option<Peer>,
    pub setting: TextSetting,
    /// Whether Helm itself met the error, as the command before it shows.
    pub is_helms_own: bool,
    /// Whether the text speaks, anywhere, of Helm; of waiting; of a security context.
    pub of_helm: bool,
    pub of_waiting: bool,
    pub of_security_context: bool,
    /// Whether it shows what a pod printed; whether it speaks of a node, an engine or a CI runner.
    pub of_a_pods_output: bool,
    pub of_the_machine: bool,
    /// In an attempt, only what is observed of the machine says that it failed. No step's or pod's words do.
    pub may_blame_the_machine: bool,
}

impl Circumstances {
    fn is_of_a_cluster(self) -> bool {
        matches!(self.setting, TextSetting::InCluster | TextSetting::Kubernetes)
    }
}

type Meaning = Option<(Class, Support)>;

pub fn classify(root: RootError, around: Circumstances) -> Meaning {
    let meaning = match root {
        // A probe's event quotes what its command printed.
        BadProgram | FailedAssertion if matches!(around.operation, Some(ProbeLiveness | ProbeReadiness)) => None,
        BadProgram => Some((Class::Unknown, Stated)),
        FailedAssertion => Some((Class::Unknown, Implied)),
        _ if around.operation == Some(Build) => None,
        Unspecified | Refused | BrokenOff | Cancelled | TimedOut | NoSuchHost | PlainHttp | BadCertificate
        | Unauthorized | Forbidden | NotFound | TooLarge | Unprocessable | TooManyRequests | ServerError
        | EtcdFailed | WaitRanOut => of_operation(root, around),
        PortInUse | NoSpace | OutOfMemory | ExecFormat | ForeignTool | Instruction | ReadOnly | NotPermitted
        | OutOfWatches | Cgroups => of_system(root, around),
        _ => of_message(root, around),
    };
    meaning
        .filter(|(_, support)| *support != Hint || around.setting != TextSetting::Elsewhere)
        .filter(|(class, _)| *class != Class::ClusterSetup || around.may_blame_the_machine)
}

/// Most operations have a class of their own, whatever stopped them.
fn of_operation(root: RootError, around: Circumstances) -> Meaning {
    let ran_out = matches!(root, TimedOut | WaitRanOut);
    Some(match around.operation {
        // Docker pulls images too, and clouds have load balancers and slow deletions.
        Some(PullImage | FetchSource | WaitForDeletion | WaitForAddress)
            if around.setting == TextSetting::Elsewhere =>
        {
            return None;
        }
        Some(FetchChart | FetchSource) => (Class::ChartUnavailable, Stated),
        Some(ResolveOperator) => (Class::OlmUnresolved, Stated),
        Some(CallWebhook) => (Class::WebhookUnavailable, Stated),
        Some(PullImage) => of_pull(root),
        Some(SetUpPodNetwork) if root == Unspecified && around.peer.is_none() => (Class::NetworkNotReady, Implied),
        Some(SetUpPodNetwork) => (Class::NetworkNotReady, Stated),
        Some(ProbeLiveness) => (Class::ProbeFailing, Stated),
        Some(ProbeReadiness) => (Class::ProbeFailing, Implied),
        Some(Schedule) => (Class::Unschedulable, Implied),
        Some(ProvideVolume) => (Class::VolumeUnavailable, Implied),
        Some(ProvideLoadBalancer) => (Class::LoadBalancerPending, Stated),
        Some(CreateCluster) => (Class::ClusterSetup, Stated),
        Some(RunContainer) => return None,
        Some(Discover) => return of_peer(root, around).map(|(class, _)| (class, Hint)),
        Some(Render) if root == Unspecified => (Class::InvalidManifest, Implied),
        // To render, a tool fetches bases and schemas, and then the fault is not the manifest's.
        Some(Render) => return of_peer(root, around),
        Some(WaitForDeletion) if ran_out => (Class::StuckTerminating, Implied),
        Some(WaitForAddress) if ran_out => (Class::LoadBalancerPending, Implied),
        Some(WaitForAddress) if root == Unspecified => (Class::LoadBalancerPending, Hint),
        _ if root == WaitRanOut => (Class::RolloutStalled, Implied),
        Some(Release) if around.peer.is_none() && around.is_of_a_cluster() => match root {
            TimedOut => (Class::RolloutStalled, Implied),
            // Helm talks to no one else while it applies a release.
            BrokenOff | TooLarge => return of_api_server(root).map(|(class, _)| (class, Hint)),
            _ => return of_peer(root, around),
        },
        _ => return of_peer(root, around),
    })
}

fn of_pull(root: RootError) -> (Class, Support) {
    match root {
        TimedOut | BrokenOff | Cancelled | TooManyRequests => (Class::ImagePullSlow, Stated),
        // An installer may quote a pod's status after its own wait ran out.
        Unspecified | WaitRanOut => (Class::ImageUnavailable, Implied),
        _ => (Class::ImageUnavailable, Stated),
    }
}

fn of_peer(root: RootError, around: Circumstances) -> Meaning {
    let unreached = matches!(root, Refused | TimedOut);
    let in_cluster = around.is_of_a_cluster();
    Some(match (around.peer, root) {
        (_, Unspecified) => return None,
        (Some(Peer::NoCluster), _) => (Class::ClusterAccess, Stated),
        (Some(Peer::Webhook), _) => (Class::WebhookUnavailable, Stated),
        (Some(Peer::ChartRepository), _) => (Class::ChartUnavailable, Implied),
        // Helm pulls no images.
        (Some(Peer::Registry), _) if around.operation == Some(Release) || around.is_helms_own => {
            (Class::ChartUnavailable, Implied)
        }
        (Some(Peer::Registry), _) if around.setting != TextSetting::Elsewhere => (of_pull(root).0, Implied),
        (Some(Peer::ClusterDns | Peer::Service), NoSuchHost) => (Class::DnsFailure, Stated),
        (_, NoSuchHost) if around.setting == TextSetting::InCluster => (Class::DnsFailure, Stated),
        (Some(Peer::AggregatedApi), ServerError) => (Class::ApiserviceUnavailable, Stated),
        (Some(Peer::AggregatedApi | Peer::ApiServer), _) => return of_api_server(root),
        (Some(Peer::Service), _) if unreached => (Class::ServiceUnreachable, Implied),
        (Some(Peer::LikelyService), _) if unreached && in_cluster => (Class::ServiceUnreachable, Hint),
        (None | Some(Peer::LikelyService), NoSuchHost) if in_cluster => (Class::DnsFailure, Implied),
        (Some(Peer::Internet), NoSuchHost) if around.of_a_pods_output => (Class::DnsFailure, Hint),
        // The API server passes on its etcd's words, and a client of the software's own etcd names an endpoint.
        (None, EtcdFailed) if around.setting != TextSetting::Elsewhere => (Class::ApiServerUnavailable, Implied),
        _ => return None,
    })
}

fn of_api_server(root: RootError) -> Meaning {
    Some(match root {
        Refused | BrokenOff | TimedOut | TooManyRequests | ServerError | EtcdFailed => {
            (Class::ApiServerUnavailable, Stated)
        }
        Unauthorized | BadCertificate => (Class::ClusterAccess, Stated),
        // The kubeconfig names a cluster that is gone.
        NoSuchHost => (Class::ClusterAccess, Hint),
        Forbidden => (Class::RbacDenied, Implied),
        TooLarge => (Class::ObjectTooLarge, Stated),
        Unprocessable => (Class::InvalidManifest, Implied),
        _ => return None,
    })
}

/// Any program on any machine can meet these.
fn of_system(root: RootError, around: Circumstances) -> Meaning {
    let class = match root {
        PortInUse if around.peer == Some(Peer::Loopback) && !around.is_of_a_cluster() => return None,
        PortInUse => Class::HostPortConflict,
        OutOfMemory | Cgroups if !around.is_of_a_cluster() => return None,
        OutOfMemory => Class::OomKilled,
        // On the machine that runs the job, it is no image's fault.
        ForeignTool if around.setting != TextSetting::InCluster && !around.of_a_pods_output => return None,
        ExecFormat | ForeignTool | Instruction => Class::ArchMismatch,
        ReadOnly => return around.of_security_context.then_some((Class::SecurityContext, Implied)),
        NotPermitted => return around.of_security_context.then_some((Class::SecurityContext, Hint)),
        // A pod's own volume fills up too.
        NoSpace if !around.of_the_machine => return None,
        _ => Class::ClusterSetup,
    };
    let support = match around.setting {
        TextSetting::InCluster | TextSetting::Kubernetes => Stated,
        TextSetting::Elsewhere | TextSetting::Unclear => Hint,
    };
    Some((class, support))
}

/// The messages of Kubernetes and its installers say what is wrong wherever they appear.
fn of_message(root: RootError, around: Circumstances) -> Meaning {
    Some(match root {
        // These they share with Docker and with clouds.
        NoSuchImage | PullRateLimit | WrongPlatform | UnknownHostKey | EngineDown | OomKilled | Evicted
        | ConfigNotFound | NamespaceNotFound | EndedInFailure
            if around.setting == TextSetting::Elsewhere =>
        {
            return None;
        }
        AdmissionRefused | OverQuota if around.operation == Some(ProvideLoadBalancer) => return None,
        NoAnswer | WatchClosed => (Class::ApiServerUnavailable, Stated),
        NoKubeconfig | CredentialsRefused => (Class::ClusterAccess, Stated),
        NoPermission => (Class::RbacDenied, Stated),
        AdmissionRefused | PodSecurity | OverQuota => (Class::AdmissionDenied, Stated),
        OtherwiseForbidden => (Class::AdmissionDenied, Implied),
        KindNotServed | StoredKindNotServed => (Class::CrdMissing, Stated),
        Immutable | SelectorChanged => (Class::ImmutableField, Stated),
        StoredVersionDropped => (Class::CrdStoredVersion, Stated),
        Invalid | UnknownField => (Class::InvalidManifest, Stated),
        ChartRefuses => (Class::InvalidManifest, Implied),
        OverSizeLimit | AnnotationsTooLong if around.peer != Some(Peer::Etcd) => (Class::ObjectTooLarge, Stated),
        OverGrpcLimit if around.is_of_a_cluster() && around.peer != Some(Peer::Etcd) => (Class::ObjectTooLarge, Stated),
        FieldOwned => (Class::FieldManagerConflict, Stated),
        Modified => (Class::WriteConflict, Implied),
        AlreadyExists if around.of_helm || around.operation == Some(Release) => (Class::ReleaseConflict, Implied),
        HookLeft => (Class::ReleaseConflict, Implied),
        BeingDeleted => (Class::StuckTerminating, Stated),
        DisruptionBudget => (Class::EvictionBlocked, Stated),
        NodePortTaken | NoFreePorts => (Class::HostPortConflict, Stated),
        NoRoom | NoNodeMatches | NodeNotReady | Tainted => (Class::Unschedulable, Implied),
        OutOfPodAddresses => (Class::NetworkNotReady, Stated),
        NoEndpoints if around.operation == Some(CallWebhook) => (Class::WebhookUnavailable, Stated),
        NoEndpoints => (Class::ServiceUnreachable, Stated),
        ApiServiceDown => (Class::ApiserviceUnavailable, Stated),
        ConfigNotFound => (Class::ConfigMissing, Stated),
        NamespaceNotFound => (Class::NamespaceMissing, Stated),
        ContainerConfig => (Class::ConfigMissing, Implied),
        ObjectNotFound if around.of_waiting => (Class::WaitedTooEarly, Implied),
        NothingMatches => (Class::WaitedTooEarly, Stated),
        NoVolume | VolumeElsewhere => (Class::VolumeUnavailable, Stated),
        NoAddress | ListedPending => (Class::LoadBalancerPending, Stated),
        NoSuchImage | PullRateLimit if around.is_helms_own || around.operation == Some(FetchChart) => {
            (Class::ChartUnavailable, Stated)
        }
        NoSuchImage | NeverPulled => (Class::ImageUnavailable, Stated),
        PullTooSlow | PullRateLimit => (Class::ImagePullSlow, Stated),
        WrongPlatform | NoLoader | Emulated | PageSize | AddressSize => (Class::ArchMismatch, Stated),
        SystemCallMissing if around.is_of_a_cluster() => (Class::ArchMismatch, Implied),
        RunsAsRoot | NotOnThisNode => (Class::SecurityContext, Stated),
        OomKilled => (Class::OomKilled, Stated),
        Evicted | OverStorageLimit => (Class::PodEvicted, Stated),
        Restarting => (Class::CrashLoop, Stated),
        EndedInFailure => (Class::FailedPodsLeft, Stated),
        ProgressDeadline => (Class::RolloutStalled, Stated),
        ReleaseBusy | NeverDeployed | NameInUse | OwnedByAnother | ClaimedByTwoApps => (Class::ReleaseConflict, Stated),
        SyncBusy if around.is_of_a_cluster() => (Class::ReleaseConflict, Implied),
        KubeVersion => (Class::VersionSkew, Stated),
        UnknownHostKey if around.operation != Some(FetchSource) && !around.is_of_a_cluster() => return None,
        DependenciesMissing | LockOutOfSync | RepositoryNotAdded | NoSuchChart | NotAChart | NoSuchRevision
        | NoSuchPath | UnknownHostKey => (Class::ChartUnavailable, Stated),
        SourceNotReady => (Class::ChartUnavailable, Implied),
        NotInCatalog | OrphanedOperator | NoOperatorGroup | BundleNotUnpacked => (Class::OlmUnresolved, Stated),
        EngineDown | ClusterExists | KindConfig | KindTooOld | NoSuchCluster | ImageIncomplete => {
            (Class::ClusterSetup, Stated)
        }
        SaysNoAddress => (Class::LoadBalancerPending, Hint),
        SaysNotReady if around.is_of_a_cluster() => (Class::RolloutStalled, Hint),
        SaysNotStarted => (Class::WaitedTooEarly, Hint),
        SaysTerminating | ListedTerminating => (Class::StuckTerminating, Hint),
        SaysReleasePending => (Class::ReleaseConflict, Hint),
        SaysUnauthorized if around.is_of_a_cluster() => (Class::ClusterAccess, Hint),
        SaysMalformed if around.of_helm || around.operation == Some(Release) => (Class::InvalidManifest, Hint),
        SaysLongPull => (Class::ImagePullSlow, Hint),
        SaysNoBackend if around.is_of_a_cluster() => (Class::ServiceUnreachable, Hint),
        SaysLeaseLost => (Class::ApiServerUnavailable, Hint),
        _ => return None,
    })
}

/// Whether it is a wrapper that many causes share, and so counts only when its message holds no other.
pub fn is_wrapper(root: RootError, class: Class) -> bool {
    matches!(root, Invalid | OtherwiseForbidden | Forbidden | Unprocessable | AlreadyExists | ContainerConfig)
        && ![Class::ImageUnavailable, Class::ChartUnavailable, Class::NetworkNotReady, Class::WebhookUnavailable]
            .contains(&class)
        || class == Class::InvalidManifest
}
