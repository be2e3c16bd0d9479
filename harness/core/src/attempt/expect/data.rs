//! `keeps_data`: each workload still mounts every PVC that it had, and no two of its revisions shared one.

use super::Expectations;
use crate::attempt::Known;
use crate::attempt::objects::Objects;
use crate::class::Class;
use crate::evidence::{Object, ObjectRef, Problem, owners};

/// One container's use of one PVC.
struct Mount<'a> {
    workload: ObjectRef,
    pod: &'a Object,
    claim: &'a Object,
    path: &'a str,
    sub_path: &'a str,
}

pub fn at_risk(before: &Expectations, known: &Known) -> Vec<Problem> {
    let objects = &known.objects;
    let existing: Vec<_> = objects.existing().cloned().collect();
    let now = mounts(&existing, objects);
    let lost =
        |was: Mount| Some(Problem::of(was.workload.clone(), loss(&was, &now, &existing)?).classed(Class::DataAtRisk));
    let mut problems: Vec<_> = mounts(&before.objects, objects).into_iter().filter_map(lost).collect();
    let overlaps = objects.overlaps.iter().filter(|overlap| overlap.at >= before.at);
    problems.extend(overlaps.map(|overlap| overlap.warning().problem()));
    problems.sort_by(|a, b| a.object.cmp(&b.object));
    problems.dedup_by(|a, b| a.object == b.object);
    problems
}

/// Those of pods that are meant to go on running. A Job ends, and its claim stays for whoever comes next.
fn mounts<'a>(cluster: &'a [Object], objects: &Objects) -> Vec<Mount<'a>> {
    let claims: Vec<_> = cluster.iter().filter(|it| it.is("", "PersistentVolumeClaim")).collect();
    let is_lasting =
        |pod: &&Object| pod.is("", "Pod") && !pod.terminating() && pod.text("/spec/restartPolicy") == "Always";
    let mut mounts = Vec::new();
    for pod in cluster.iter().filter(is_lasting).filter(|pod| objects.is_under_test(pod)) {
        let of_containers = pod.list("/spec/containers").iter().filter_map(|it| it["volumeMounts"].as_array());
        for mount in of_containers.flatten() {
            let volume = pod.list("/spec/volumes").iter().find(|volume| volume["name"] == mount["name"]);
            let name = volume.and_then(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
            let Some(claim) = claims.iter().find(|it| Some(it.name()) == name && it.namespace() == pod.namespace())
            else {
                continue;
            };
            let path = mount["mountPath"].as_str().unwrap_or_default().trim_end_matches('/');
            let sub_path = mount["subPath"].as_str().or(mount["subPathExpr"].as_str()).unwrap_or_default();
            mounts.push(Mount { workload: owners::workload(&objects.lineage(pod)), pod, claim, path, sub_path });
        }
    }
    mounts
}

/// How the data of this earlier mount is out of reach now, if it is.
fn loss(was: &Mount, now: &[Mount], existing: &[Object]) -> Option<String> {
    let Mount { claim, path, .. } = was;
    let name = claim.reference();
    match existing.iter().find(|it| it.reference() == name) {
        Some(is) if is.uid() != claim.uid() => {
            return Some(format!("had its data in {name}, which was replaced by an empty one"));
        }
        Some(is) if !is.terminating() => {}
        _ => return Some(format!("had its data in {name}, which was deleted")),
    }
    let workload = existing.iter().find(|it| it.reference() == was.workload);
    let is_scaled_down = |workload: &Object| match workload.kind() {
        "StatefulSet" => !existing.iter().any(|it| it.reference() == was.pod.reference()),
        _ => workload.number("/spec/replicas") == Some(0),
    };
    if workload.is_some_and(is_scaled_down) {
        return None;
    }
    // A workload that was renamed, or became another kind, is followed to whatever has its claim now.
    let heirs =
        now.iter().filter(|is| is.claim.uid() == claim.uid() && (workload.is_none() || is.workload == was.workload));
    let heirs: Vec<_> = heirs.collect();
    if heirs.iter().any(|is| (is.path, is.sub_path) == (was.path, was.sub_path)) {
        return None;
    }
    Some(match heirs.iter().find(|is| is.path == was.path).or(heirs.first()) {
        None => format!("no longer mounts {name}, which it had at {path}"),
        Some(is) if is.path == was.path => {
            format!("mounts the subPath {:?} of {name} at {path}, and its data is in {:?}", is.sub_path, was.sub_path)
        }
        Some(is) => format!("mounts {name} at {}, where it had it at {path}", is.path),
    })
}
