//! `keeps_data`: each bound PVC is still there and mounted as it was, and no two revisions of a workload shared one.

use serde_json::Value;

use super::Expectations;
use super::kubernetes::{self, Scaled};
use crate::attempt::Known;
use crate::attempt::check::is_ignored;
use crate::attempt::objects::Objects;
use crate::class::Class;
use crate::evidence::index::{items, text};
use crate::evidence::{Object, ObjectRef, Problem, owners};
use crate::references::PodTemplate;

/// One container's use of one PVC.
struct Mount<'a> {
    workload: ObjectRef,
    /// The pod, or the workload if it has none to show.
    holder: &'a Object,
    container: &'a str,
    /// Whether that is the pod's first container.
    is_main: bool,
    claim: &'a Object,
    path: &'a str,
    sub_path: &'a str,
    writes: bool,
}

pub fn at_risk(step: &str, before: &Expectations, known: &mut Known) -> Vec<Problem> {
    let objects = &known.objects;
    let holds_data = |claim: &&Object| holds_data(claim, objects) && !is_ignored(known.spec, claim, objects);
    let claims: Vec<&Object> = before.objects.iter().filter(holds_data).collect();
    let existing: Vec<Object> = objects.existing().cloned().collect();
    let (then, now) = (mounts(&before.objects, objects), mounts(&existing, objects));

    let mut problems = Vec::new();
    for claim in &claims {
        let mut users = then.iter().filter(|mount| mount.claim.uid() == claim.uid());
        let name = claim.reference();
        let lost = match (fate(claim, &existing), users.clone().next()) {
            (Some(_), _) if went_with_its_pod(claim, before.at, objects) => None,
            (Some(fate), Some(user)) => Some((user.workload.clone(), format!("had its data in {name}, which {fate}"))),
            // Only hooks had it, and Helm makes it anew for them.
            (Some(_), None) if is_hook(claim) => None,
            (Some(fate), None) => Some((name, format!("was bound to a volume, and {fate}"))),
            (None, _) => users.find_map(|was| Some((was.workload.clone(), out_of_reach(was, &then, &now, &existing)?))),
        };
        problems.extend(lost.map(|(object, message)| Problem::of(object, message).classed(Class::DataAtRisk)));
    }
    let overlaps = objects.overlaps.iter().filter(|overlap| overlap.at >= before.at);
    problems.extend(overlaps.map(|overlap| overlap.warning().problem()));
    problems.sort_by(|a, b| a.object.cmp(&b.object));
    problems.dedup_by(|a, b| a.object == b.object);
    if claims.is_empty() {
        known.untested.push(format!("keeps_data was not tested: no PVC was bound before \"{step}\""));
    }
    problems
}

/// The claim of an ephemeral volume, or of a Job, is meant to go with its owner.
fn holds_data(claim: &Object, objects: &Objects) -> bool {
    let is_bound = || claim.text("/status/phase") == "Bound" && !claim.terminating();
    let is_scratch =
        || objects.lineage(claim).get(1).is_some_and(|owner| owner.is("", "Pod") || owner.is("batch", "Job"));
    claim.is("", "PersistentVolumeClaim") && is_bound() && !is_scratch()
}

fn is_hook(claim: &Object) -> bool {
    claim["metadata"]["annotations"]["helm.sh/hook"].is_string()
}

/// As `whenScaled: Delete` asks, once an autoscaler has taken the pod away.
fn went_with_its_pod(claim: &Object, since: f64, objects: &Objects) -> bool {
    kubernetes::set_of_claim(claim, objects).is_some_and(|set| {
        set["spec"]["persistentVolumeClaimRetentionPolicy"]["whenScaled"] == "Delete"
            && matches!(kubernetes::scaled(set, since, objects), Scaled::ByAutoscaler { went_down: true })
    })
}

/// A new claim that is bound to the old volume has the old data.
fn has_data_of(claim: &Object, earlier: &Object) -> bool {
    claim.is("", "PersistentVolumeClaim")
        && claim.text("/status/phase") == "Bound"
        && claim["spec"]["volumeName"] == earlier["spec"]["volumeName"]
}

/// What became of a claim whose data no claim has any more.
fn fate(claim: &Object, existing: &[Object]) -> Option<&'static str> {
    let mut staying = existing.iter().filter(|object| !object.terminating());
    if staying.clone().any(|other| has_data_of(other, claim)) {
        return None;
    }
    Some(match staying.find(|other| other.reference() == claim.reference()) {
        Some(same) if same.uid() == claim.uid() => "has lost its volume",
        Some(_) => "was replaced by an empty one",
        None => "was deleted",
    })
}

/// A pod that is meant to go on running, or a workload whose pods are yet to come. A Job ends, and its claim stays
/// for whoever comes next.
fn is_lasting(object: &Object) -> bool {
    match (object.group(), object.kind()) {
        ("", "Pod") => object.text("/spec/restartPolicy") == "Always",
        ("apps", "Deployment") => object["spec"]["replicas"] == 0,
        ("batch", "CronJob") => true,
        _ => false,
    }
}

/// Those that run beside each other: sidecars too, and no other init container.
fn containers(holder: &Object) -> Vec<&Value> {
    let Some(spec) = PodTemplate::of(holder).map(|pod| pod.spec()) else { return Vec::new() };
    let sidecars = items(&spec["initContainers"]).iter().filter(|init| init["restartPolicy"] == "Always");
    items(&spec["containers"]).iter().chain(sidecars).collect()
}

fn mounts<'a>(cluster: &'a [Object], objects: &Objects) -> Vec<Mount<'a>> {
    let claims: Vec<&Object> = cluster.iter().filter(|object| object.is("", "PersistentVolumeClaim")).collect();
    let counts = |holder: &&Object| is_lasting(holder) && !holder.terminating() && objects.is_under_test(holder);
    let mut mounts = Vec::new();
    for holder in cluster.iter().filter(counts) {
        let volumes = PodTemplate::of(holder).map_or(&[][..], |pod| items(&pod.spec()["volumes"]));
        for (position, container) in containers(holder).into_iter().enumerate() {
            for mount in items(&container["volumeMounts"]).iter().chain(items(&container["volumeDevices"])) {
                let Some(volume) = volumes.iter().find(|volume| volume["name"] == mount["name"]) else { continue };
                let source = &volume["persistentVolumeClaim"];
                let is_named =
                    |claim: &&&Object| source["claimName"] == claim.name() && claim.namespace() == holder.namespace();
                mounts.extend(claims.iter().find(is_named).map(|claim| Mount {
                    workload: owners::workload(&objects.lineage(holder)),
                    holder,
                    container: text(&container["name"]),
                    is_main: position == 0,
                    claim,
                    path: text(mount.get("mountPath").unwrap_or(&mount["devicePath"])).trim_end_matches('/'),
                    sub_path: text(mount.get("subPath").unwrap_or(&mount["subPathExpr"])),
                    writes: mount["readOnly"] != true && source["readOnly"] != true,
                }));
            }
        }
    }
    mounts
}

/// How the data of this earlier mount, whose claim is still there, is out of its reach now.
fn out_of_reach(was: &Mount, then: &[Mount], now: &[Mount], existing: &[Object]) -> Option<String> {
    let Mount { container, path, .. } = was;
    let name = was.claim.reference();
    let exists = |wanted: &ObjectRef| existing.iter().any(|object| object.reference() == *wanted);
    let is_there = exists(&was.workload);
    if is_there && was.workload.kind == "StatefulSet" && !exists(&was.holder.reference()) {
        return None;
    }
    // A workload that was renamed, or became another kind, is followed to the new one that has its claim.
    let users: Vec<&Mount> = now.iter().filter(|is| has_data_of(is.claim, was.claim)).collect();
    let is_new = |is: &Mount| !then.iter().any(|old| old.workload == is.workload && old.claim.uid() == was.claim.uid());
    let is_heir = |is: &&Mount| if is_there { is.workload == was.workload } else { is_new(is) };
    let heirs: Vec<&Mount> = users.iter().copied().filter(is_heir).collect();
    if heirs.is_empty() {
        return (is_there || users.is_empty()).then(|| format!("no longer mounts {name}, which it had at {path}"));
    }

    // A sidecar may go, or stop reading. The main container is followed through a change of name.
    let has_namesake = heirs.iter().any(|is| containers(is.holder).iter().any(|other| other["name"] == *container));
    if !(was.is_main || (has_namesake && was.writes)) {
        return None;
    }
    let own: Vec<&Mount> =
        heirs.into_iter().filter(|is| if has_namesake { is.container == *container } else { is.is_main }).collect();
    if own.iter().any(|is| (is.path, is.sub_path) == (was.path, was.sub_path)) {
        return None;
    }
    Some(match own.iter().find(|is| is.path == was.path).or(own.first()) {
        None => format!("no longer mounts {name} in its container {container}, which had it at {path}"),
        Some(is) if is.path == was.path => {
            format!("mounts the subPath {:?} of {name} at {path}, and its data is in {:?}", is.sub_path, was.sub_path)
        }
        Some(is) => format!("mounts {name} at {}, where it had it at {path}", is.path),
    })
}
