//! What to do about a failure. No advice may cost the user data.

use crate::class::Class;
use crate::facts::RootError::{self, *};

pub const NODES_RESOLVER: &str = "for names in the cluster, set dnsPolicy: ClusterFirstWithHostNet on a hostNetwork pod, and ClusterFirst on any other.";

/// The class's own advice, unless the root error calls for a more exact one.
pub fn advice(class: Class, root: Option<RootError>) -> &'static str {
    root.and_then(|root| particular(class, root)).unwrap_or(class.entry().advice)
}

pub fn particular(class: Class, root: RootError) -> Option<&'static str> {
    Some(match (class, root) {
        (Class::HostPortConflict, NoFreePorts) => {
            "update with maxSurge: 0, or run fewer replicas than there are nodes with the port free."
        }
        (Class::HostPortConflict, NodePortTaken) => {
            "leave nodePort unset, so that a free one is chosen, or pick one that no other Service has."
        }
        (Class::ImagePullSlow, TooManyRequests | PullRateLimit) => {
            "pull with credentials or through a mirror, and allow time for the kubelet to retry a rate-limited pull."
        }
        (Class::ImageUnavailable, NeverPulled) => "load the image onto the nodes first, or change imagePullPolicy.",
        (Class::ImageUnavailable, Unauthorized | Forbidden) => {
            "check the image's name, and give the pod an imagePullSecret that may read it."
        }
        (Class::ImageUnavailable, Refused | NoSuchHost | ServerError) => {
            "check the image's name, and that its registry can be reached; list an image that is only local under `images`."
        }
        (Class::ReleaseConflict, OwnedByAnother | AlreadyExists) => {
            "find out what made the object. If this release should own it, adopt it with `--take-ownership`; if not, rename yours."
        }
        (Class::ObjectTooLarge, AnnotationsTooLong) => {
            "apply with `--server-side`, which keeps no copy of the object in an annotation."
        }
        (Class::SecurityContext, ReadOnly) => {
            "mount an emptyDir where the container writes, since its root is read-only."
        }
        (Class::RolloutStalled, ProgressDeadline) => {
            "raise progressDeadlineSeconds to what a slow, busy node needs; the default is 600."
        }
        (Class::ClusterSetup, OutOfWatches) => {
            "raise the host's limits: `sysctl fs.inotify.max_user_instances=512 fs.inotify.max_user_watches=524288`."
        }
        (Class::ClusterSetup, NoSpace) => {
            "free disk space where the engine keeps its data; `docker system df` shows what uses it."
        }
        (Class::ClusterSetup, TooManyRequests | PullRateLimit) => {
            "log in to the registry or use a mirror: it is rate-limiting this machine's pulls."
        }
        (Class::ClusterSetup, Cgroups) => {
            "use a host with cgroup v2 (delegated, for a rootless engine), or a node image before Kubernetes 1.35."
        }
        (Class::ClusterSetup, EngineDown) => {
            "start the container engine, and check that this user may reach its socket."
        }
        (Class::ClusterSetup, ClusterExists) => "use another name for the cluster: one of that name exists.",
        (Class::ClusterSetup, PortInUse) => "free the host port that the kind config maps, or map another.",
        (Class::ClusterSetup, KindConfig) => "correct the kind config: kubeadm refuses what it says.",
        _ => return None,
    })
}
