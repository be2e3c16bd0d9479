//! Advice on a cluster that could not be made.

use crate::facts::RootError::{self, *};

pub fn cluster_setup(root: RootError) -> Option<&'static str> {
    Some(match root {
        OutOfWatches => {
            "raise the host's limits: `sysctl fs.inotify.max_user_instances=512 fs.inotify.max_user_watches=524288`."
        }
        NoSpace => "free disk space where the engine keeps its data; `docker system df` shows what uses it.",
        TooManyRequests | PullRateLimit => {
            "log in to the registry or use a mirror: it is rate-limiting this machine's pulls."
        }
        Cgroups => {
            "use a host with cgroup v2 (delegated, for a rootless engine), or a node image before Kubernetes 1.35."
        }
        EngineDown => "start the container engine, and check that this user may reach its socket.",
        NoSuchCluster => {
            "give the cluster's name with `--name`; `kind get clusters` lists those that this user and engine have."
        }
        ClusterExists => "use another name for the cluster: one of that name exists.",
        PortInUse => "free the host port that the kind config maps, or map another.",
        KindConfig => "correct the kind config: kubeadm refuses what it says.",
        KindTooOld => {
            "upgrade kind, or use a node image of your kind's own release: this image has a newer containerd than it knows."
        }
        ImageIncomplete => {
            "save the image for one platform (`docker save --platform`), and load that with `kind load image-archive`: Docker holds only some of the platforms that the image lists."
        }
        _ => return None,
    })
}
