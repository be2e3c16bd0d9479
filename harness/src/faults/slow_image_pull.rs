//! `slow-image-pull`: the kubelet's real pulls are slow.

use futures::FutureExt;

use super::{Stage, Undo};
use unkind_core::faults::{SlowImagePull, images_of};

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
