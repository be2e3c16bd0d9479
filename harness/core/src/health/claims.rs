//! Two revisions of a workload running at once on one ReadWriteOnce PVC. The mode only keeps other nodes out.

use super::index::{items, text};
use super::runs::RunningContainer;
use super::{Index, Warning};
use crate::class::Class;
use crate::evidence::Object;

#[derive(Debug, Clone)]
pub struct Overlap {
    /// When it was first seen.
    pub at: f64,
    pub workload: Object,
    /// The pods' uids.
    pods: [String; 2],
    claim: String,
}

impl Overlap {
    /// Adds those that this version of a pod begins.
    pub fn note(overlaps: &mut Vec<Self>, at: f64, pod: &Object, index: &Index) {
        for (claim, writes) in mounted(pod).filter(|(claim, _)| is_for_one_node(index, pod.namespace(), claim)) {
            let workload = index.workload(pod);
            for other in index.in_namespace("", "Pod", pod.namespace()) {
                let shares = || mounted(other).any(|(its, it_writes)| its == claim && (writes || it_writes));
                if revision(other) != revision(pod) && index.workload(other).uid() == workload.uid() && shares() {
                    let mut pods = [pod, other].map(|pod| pod.uid().to_owned());
                    pods.sort();
                    if !overlaps.iter().any(|known| known.pods == pods && known.claim == claim) {
                        overlaps.push(Self { at, workload: workload.clone(), pods, claim: claim.into() });
                    }
                }
            }
        }
    }

    pub fn warning(&self) -> Warning {
        let message = format!("ran an old and a new pod at once on the ReadWriteOnce PVC {}", self.claim);
        Warning { class: Class::DataAtRisk, object: self.workload.reference(), message }
    }
}

/// The claims that its running containers mount, and whether they may write.
fn mounted(pod: &Object) -> impl Iterator<Item = (&str, bool)> {
    let mounts = RunningContainer::running_in(pod).flat_map(|container| items(&container.spec["volumeMounts"]));
    mounts.filter_map(|mount| {
        let volume = pod.list("/spec/volumes").iter().find(|volume| volume["name"] == mount["name"])?;
        let claim = &volume["persistentVolumeClaim"];
        Some((claim["claimName"].as_str()?, claim["readOnly"] != true && mount["readOnly"] != true))
    })
}

fn is_for_one_node(index: &Index, namespace: &str, claim: &str) -> bool {
    let claim = index.find("", "PersistentVolumeClaim", namespace, claim);
    claim.is_some_and(|claim| claim.list("/spec/accessModes") == ["ReadWriteOnce"])
}

fn revision(pod: &Object) -> [&str; 2] {
    ["pod-template-hash", "controller-revision-hash"].map(|label| text(&pod["metadata"]["labels"][label]))
}
