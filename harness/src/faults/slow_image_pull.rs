//! `slow-image-pull`: the kubelet's real pulls are slow.

use std::collections::BTreeSet;

use futures::FutureExt;

use super::{Stage, Undo};
use crate::images;
use unkind_core::evidence::{Evidence, Object};
use unkind_core::suite::SlowImagePull;

pub fn arm(fault: &SlowImagePull, stage: Stage) -> Undo {
    let (scope, hit) = (stage.cluster.scope.clone(), stage.counter());
    let inventory = scope.inventory();
    stage.cluster.pull_proxy.spare(inventory.objects().filter(|it| it.is("", "Pod")).flat_map(images_of).collect());
    let slowed = stage.cluster.pull_proxy.slow(fault.clone(), move |image| {
        let pods = scope.pods_under_test();
        let users = pods.iter().filter(|pod| images_of(pod).any(|used| used == image));
        // The one that is waiting for it, if several use it.
        let user = users.max_by_key(|pod| pod.text("/status/phase") == "Pending");
        hit(user.map_or_else(|| format!("image/{image}"), |pod| scope.workload(pod).path()));
    });
    async move {
        drop(slowed);
        Ok(())
    }
    .boxed()
}

fn images_of(pod: &Object) -> impl Iterator<Item = String> {
    pod.containers().filter_map(|container| Some(images::full_name(container["image"].as_str()?)))
}

pub fn why_missed(evidence: &Evidence) -> String {
    let pods = evidence.objects.iter().filter(|seen| seen.created_at.is_some() && seen.object.is("", "Pod"));
    let used: BTreeSet<_> = pods.flat_map(|seen| images_of(&seen.object)).collect();
    let (pulled, present): (Vec<_>, Vec<_>) =
        used.into_iter().partition(|image| evidence.pulls.iter().any(|pull| pull.image == *image));
    let mut reasons = Vec::new();
    if !present.is_empty() {
        reasons.push(format!(
            "the nodes never pulled {}, loaded beforehand by `preload`, `kind load` or `setup`",
            present.join(", ")
        ));
    }
    if !pulled.is_empty() {
        reasons.push(format!("the pull of {} was outside its `during` or `images`", pulled.join(", ")));
    }
    if reasons.is_empty() { "the steps started no pod".into() } else { reasons.join("; ") }
}
