//! `late-crd`: the API server is kept from establishing a new CRD, and the harness does it when the delay is over.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;
use futures::future::try_join_all;
use serde_json::json;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::policy::Policy;
use super::{Stage, Undo};
use crate::cluster::Cluster;
use crate::cluster::api_proxy::{Call, RequestEffect};
use unkind_core::evidence::Object;
use unkind_core::faults::LateCrd;

const GROUP: &str = "apiextensions.k8s.io";
const KIND: &str = "CustomResourceDefinition";

pub async fn arm(fault: &LateCrd, stage: Stage) -> Result<Undo> {
    let established = |object| {
        format!("{object}.?status.?conditions.orValue([]).exists(c, c.type == 'Established' && c.status == 'True')")
    };
    let (is, was) = (established("object"), established("oldObject"));
    let condition = format!("request.userInfo.username == 'system:apiserver' && {is} && !{was}");
    let policy = Policy::refuse(&stage.cluster, GROUP, "customresourcedefinitions/status", &condition).await?;

    // Discovery leaves such a CRD out, but the API server would serve a client that knows its path.
    let store = stage.cluster.store().clone();
    let unserved = move |call: &Call| {
        let is_called = |crd: &Object| call.resource.iter().any(|name| name == crd.name());
        let is_held = store.of_kind(GROUP, KIND).iter().any(|crd| is_called(crd) && LateCrd::is_waiting(crd));
        is_held.then(|| RequestEffect::refusal(404, "NotFound", "the server could not find the requested resource"))
    };
    stage.cluster.api_proxy.interfere(Arc::new(unserved), stage.lifted.clone());

    let (delay, (_, mut changes)) = (fault.delay, stage.cluster.store().subscribe());
    let holding = AbortOnDropHandle::new(tokio::spawn(async move {
        let (mut held, mut releases) = (HashSet::new(), JoinSet::new());
        while let Some(change) = stage.lifted.run_until_cancelled(changes.recv()).await.flatten() {
            if LateCrd::is_waiting(&change.object) && held.insert(change.object.uid().to_owned()) {
                stage.hit(change.object.reference().path(), 1);
                let stage = stage.clone();
                releases.spawn(async move {
                    stage.lifted.run_until_cancelled(tokio::time::sleep_until((change.at + delay).into())).await;
                    establish(&stage.cluster, change.object.uid()).await
                });
            }
        }
        policy.remove().await?;
        releases.join_all().await.into_iter().collect::<Result<()>>()?;
        let crds = stage.cluster.store().of_kind(GROUP, KIND);
        try_join_all(crds.iter().map(|crd| establish(&stage.cluster, crd.uid()))).await.map(drop)
    }));
    Ok(async { holding.await? }.boxed())
}

/// The API server's own next try would come after a back-off as long as the delay so far.
async fn establish(cluster: &Cluster, uid: &str) -> Result<()> {
    let Some(crd) = cluster.store().get(uid).filter(LateCrd::is_waiting) else { return Ok(()) };
    let mut conditions = crd.list("/status/conditions").to_vec();
    conditions.retain(|condition| condition["type"] != "Established");
    conditions.push(json!({
        "type": "Established", "status": "True", "lastTransitionTime": jiff::Timestamp::now(),
        "reason": "InitialNamesAccepted", "message": "the initial names have been accepted",
    }));
    let patched = cluster.access.edit(cluster.store(), &crd)?.patch_status(json!({"conditions": conditions})).await;
    // It may have been replaced in between.
    patched.or_else(|error| cluster.store().get(uid).map_or(Ok(()), |_| Err(error)))
}
