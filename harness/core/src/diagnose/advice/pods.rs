//! Advice on a pod that cannot be placed, started or kept running.

use super::cause::Cause;
use crate::facts::RootError::*;
use crate::facts::{FailedOperation, Name};

pub fn port_taken(cause: Cause) -> Option<String> {
    let port = cause.the("port", Name::Port);
    Some(match cause.fact.root {
        NoFreePorts => "update with maxSurge: 0, or run fewer replicas than there are nodes with the port free. If another workload declares the same hostPort, move one of them.".into(),
        NodePortTaken => format!("leave nodePort unset, so that a free one is chosen: another Service has {port}."),
        _ => format!(
            "find what holds {port} with `ss -lntup` on the node. If it is another pod with hostNetwork, declare it as a hostPort, so that the scheduler keeps them apart; otherwise stop that program, or use another port. In a pod's own network, only its own containers can hold it."
        ),
    })
}

pub fn unschedulable(cause: Cause) -> Option<String> {
    Some(match cause.fact.root {
        NoRoom => match cause.name(Name::Resource) {
            Some(resource) => format!(
                "lower the pod's request for {resource}, or add a node that has it; `kubectl describe nodes` shows what is taken."
            ),
            None => "add a node, or raise the kubelet's maxPods: the nodes hold all the pods that they may.".into(),
        },
        NoNodeMatches if cause.mentions("anti-affinity") || cause.mentions("topology spread") => {
            "run no more replicas than there are nodes for them, counting the extra pod of a rollout, or make the rule that keeps them apart a preference.".into()
        }
        NoNodeMatches => {
            "make the pod's nodeSelector and affinity fit a node, its architecture too; `kubectl get nodes --show-labels` shows what they have.".into()
        }
        NodeNotReady => "wait until the nodes are Ready; if they stay as they are, `kubectl describe nodes` says why, such as a missing CNI.".into(),
        Tainted => format!("let the pod tolerate {}, or add a node without it.", cause.the("taint", Name::Taint)),
        _ => return None,
    })
}

pub fn volume(cause: Cause) -> Option<String> {
    Some(match (cause.fact.root, cause.object()) {
        (VolumeElsewhere, _) if cause.mentions("affinity") => {
            "let the pod run on the node or in the zone that has its volume. For new volumes, use a StorageClass with volumeBindingMode: WaitForFirstConsumer.".into()
        }
        (VolumeElsewhere, _) => {
            "stop the pod that has the volume before its successor starts: use one replica with strategy Recreate, or a StatefulSet with a volume for each.".into()
        }
        (NoVolume, Some(("storageclass", name))) => format!(
            "leave storageClassName out to get the default, or name one that `kubectl get storageclass` lists: this cluster has no {name}."
        ),
        (NoVolume, Some(("persistentvolumeclaim" | "persistentvolumeclaims", name))) => {
            format!("create the PVC {name} in the pod's namespace, or correct the claimName.")
        }
        (TimedOut | WaitRanOut, _) if cause.mentions("mount") => {
            "read the pod's other FailedMount and FailedAttachVolume events, in `kubectl describe pod`: they say why, and this one only that time ran out.".into()
        }
        _ if cause.mentions("hostPath type check") => {
            "make the hostPath exist on every node that the pod may get, with the type that the volume gives, or correct the path.".into()
        }
        _ if cause.mentions("MountVolume.") || cause.mentions("AttachVolume.") => {
            "mend what the node or the storage driver reports in this message: the volume exists, and could not be attached or mounted.".into()
        }
        _ => return None,
    })
}

pub fn network(cause: Cause) -> Option<String> {
    let advice = match cause.fact.root {
        OutOfPodAddresses => {
            "give the CNI a larger range or subnet, or free the addresses of pods that are gone: it has none left."
        }
        Refused | TimedOut | Unauthorized | Forbidden | BadCertificate => {
            "read the log of the CNI's pod on that node: the plugin is installed, and its own request failed."
        }
        _ => return None,
    };
    Some(advice.into())
}

pub fn security_context(cause: Cause) -> Option<String> {
    let path = cause.name(Name::Path);
    Some(match cause.fact.root {
        ReadOnly => format!(
            "mount an emptyDir {}, since the container's root is read-only; what must last needs a PVC.",
            path.map_or("where the program writes".into(), |path| format!("on the folder of {path}"))
        ),
        NotPermitted => format!(
            "let the pod's user have {} (fsGroup, or its owner in the image), or skip the step that needs root.",
            path.unwrap_or("what the program uses")
        ),
        NotOnThisNode => "put the profile on every node, or allow the sysctl in their kubelets, or take it out of the securityContext.".into(),
        _ => return None,
    })
}

pub fn resources(cause: Cause) -> Option<String> {
    let advice = match cause.fact.root {
        OutOfMemory => {
            "give the program more memory by its own setting, such as -Xmx or --max-old-space-size, and keep the container's limit above that."
        }
        OverStorageLimit => {
            "raise the pod's ephemeral-storage limit or the emptyDir's sizeLimit, or let it write less there."
        }
        _ => return None,
    };
    Some(advice.into())
}

pub fn probe(cause: Cause) -> Option<String> {
    let restarts = cause.fact.operation == Some(FailedOperation::ProbeLiveness);
    let if_slow = if restarts { "give it a startupProbe with room to spare" } else { "allow it more time" };
    Some(match cause.fact.root {
        Refused => format!(
            "compare the probe's port with the address in the container's log: nothing listened there. If the program has another port, or only 127.0.0.1, make them agree; if it is still starting, {if_slow}."
        ),
        NotFound => "correct the probe's path or command: the container has none such.".into(),
        Unauthorized | Forbidden => "point the probe at a path that needs no credentials.".into(),
        TimedOut | Cancelled => "raise the probe's timeoutSeconds, which is 1 by default, or give the container more CPU: it did not answer in time.".into(),
        ServerError => format!("read in the container's log why the program calls itself unwell: it answers the probe, with an error. If it is still starting, {if_slow}."),
        _ => return None,
    })
}

pub fn crash(cause: Cause) -> Option<String> {
    let pod = cause.name(Name::Pod)?;
    Some(format!("read why it exits in `kubectl logs {pod}{} --previous`, and fix that.", cause.namespace_flag()))
}
