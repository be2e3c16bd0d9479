//! What to do about an error, by its cause and with the names that its message gives.
//!
//! No advice may cost the user data, or be what another check fails. Where two causes fit, it gives the command that
//! tells them apart. A word in capitals in a command is one that the message did not give.

mod cause;
mod images;
mod machine;
mod objects;
mod pods;
mod releases;
mod requests;
mod sources;

pub use machine::cluster_setup;

use crate::class::Class::*;
use crate::facts::ErrorFact;
use cause::Cause;

/// The class's own advice, unless the error calls for a more exact one.
pub fn advice(fact: ErrorFact, message: &str) -> String {
    let cause = Cause { fact, message };
    let particular = match fact.class {
        ImagePullSlow => images::slow_pull(cause),
        ImageUnavailable => images::unavailable(cause),
        ArchMismatch => images::wrong_platform(cause),

        ChartUnavailable => sources::chart(cause),
        OlmUnresolved => sources::olm(cause),

        ReleaseConflict => releases::conflict(cause),
        VersionSkew => releases::version_skew(cause),
        CrdMissing => releases::kind_not_served(cause),
        InvalidManifest => releases::invalid_manifest(cause),

        ConfigMissing => objects::config_missing(cause),
        NamespaceMissing => objects::namespace_missing(cause),
        ImmutableField => objects::immutable_field(cause),
        FieldManagerConflict => objects::field_owned(cause),
        ObjectTooLarge => objects::too_large(cause),
        StuckTerminating => objects::terminating(cause),

        ApiServerUnavailable => requests::api_server(cause),
        ApiserviceUnavailable => requests::aggregated_api(cause),
        ClusterAccess => requests::access(cause),
        RbacDenied => requests::permission(cause),
        AdmissionDenied => requests::admission(cause),
        WebhookUnavailable => requests::webhook(cause),
        DnsFailure => requests::lookup(cause),
        ServiceUnreachable => requests::service(cause),
        LoadBalancerPending => requests::load_balancer(cause),

        HostPortConflict => pods::port_taken(cause),
        Unschedulable => pods::unschedulable(cause),
        VolumeUnavailable => pods::volume(cause),
        NetworkNotReady => pods::network(cause),
        SecurityContext => pods::security_context(cause),
        OomKilled | PodEvicted => pods::resources(cause),
        ProbeFailing => pods::probe(cause),
        CrashLoop => pods::crash(cause),

        ClusterSetup => cluster_setup(fact.root).map(String::from),
        _ => None,
    };
    particular.unwrap_or_else(|| fact.class.entry().advice.into())
}
