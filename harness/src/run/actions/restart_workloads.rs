//! `restart-workloads`: as `kubectl rollout restart` does.

use anyhow::Result;
use serde_json::json;

use super::ActionContext;

pub(super) async fn run(context: &ActionContext<'_>) -> Result<bool> {
    let cluster = context.cluster;
    let all =
        ["Deployment", "StatefulSet", "DaemonSet"].into_iter().flat_map(|kind| cluster.store().of_kind("apps", kind));
    // kubectl refuses a paused Deployment too.
    let workloads: Vec<_> =
        all.filter(|object| cluster.scope.is_under_test(object) && object["spec"]["paused"] != true).collect();
    if workloads.is_empty() {
        context.had_nothing_to_do("the steps made no Deployment, StatefulSet or DaemonSet");
    }
    let annotations = json!({"kubectl.kubernetes.io/restartedAt": jiff::Timestamp::now()});
    for workload in workloads {
        let restart = json!({"spec": {"template": {"metadata": {"annotations": annotations}}}});
        // A webhook or a policy under test may refuse it.
        if let Err(error) = cluster.access.edit(cluster.store(), &workload)?.patch(restart).await {
            context.say(format!("error: {error:#}"));
            return Ok(false);
        }
        context.say(format!("{} restarted", workload.reference()));
    }
    Ok(true)
}
