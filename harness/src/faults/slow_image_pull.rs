//! `slow-image-pull`: the kubelet's real pulls are slow.

use anyhow::Result;
use futures::FutureExt;

use super::{Stage, Undo};
use unkind_core::faults::{SlowImagePull, images_of};
use unkind_core::image;
use unkind_core::suite::Pattern;

pub async fn arm(fault: &SlowImagePull, stage: Stage) -> Result<Undo> {
    stage.cluster.redirect.prove_pulls().await?;
    let (scope, hit) = (stage.cluster.scope.clone(), stage.counter());
    let inventory = scope.inventory();
    stage
        .cluster
        .pull_proxy
        .spare(inventory.objects().filter(|object| object.is("", "Pod")).flat_map(images_of).collect());
    let slowed = stage.cluster.pull_proxy.slow(fault.clone(), move |image| {
        let pods = scope.pods_under_test();
        let users = pods.iter().filter(|pod| images_of(pod).any(|used| used == image));
        // The one that is waiting for it, if several use it.
        let user = users.max_by_key(|pod| pod.text("/status/phase") == "Pending");
        hit(user.map_or_else(|| format!("image/{image}"), |pod| scope.workload(pod).path()));
    });
    let fault = fault.clone();
    let undo = async move {
        drop(slowed);
        if !stage.was_hit.is_cancelled()
            && let Some(image) = goes_around(&fault, &stage)
        {
            stage.misfired(format!(
                "pulls of {image} do not pass through unkind's proxy, as the nodes have their own settings for its \
                 registry (certs.d): list it in the suite's `images`, without `preload`"
            ));
        }
        Ok(())
    };
    Ok(undo.boxed())
}

/// An image that the fault is for, and whose pulls the user's own registry settings send elsewhere.
fn goes_around(fault: &SlowImagePull, stage: &Stage) -> Option<String> {
    stage.cluster.scope.pods_under_test().iter().flat_map(images_of).find(|name| {
        Pattern::admits(&fault.images, &image::spellings(name))
            && image::parse(name).is_ok_and(|image| stage.cluster.redirect.leaves_to_user(image.registry()))
    })
}
