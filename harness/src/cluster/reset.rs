//! Returning a cluster to its inventory, and proving that it got there.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use futures::{StreamExt, stream};
use http::StatusCode;
use serde_json::{Value, json};

use super::access::Refused;
use super::inventory::Difference;
use super::{Cluster, Inventory, status};
use unkind_core::evidence::Object;
use unkind_core::health;

/// About what a new cluster costs: past this, making one is quicker.
const LIMIT: Duration = Duration::from_secs(40);
/// How long a round waits for the watches to show its work, before the next tries again.
const ROUND: Duration = Duration::from_millis(500);
const AT_ONCE: usize = 16;
/// The API server's own finalizer, which removes a CRD's instances from storage.
const CRD_CLEANUP: &str = "customresourcecleanup.apiextensions.k8s.io";

/// The order of a round. Each phase clears the way for those after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ResetPhase {
    /// What can refuse or rewrite the reset's own requests.
    Gatekeepers,
    /// Namespaces and CRDs that were deleted, before what belongs in them.
    Foundations,
    /// What makes other objects, so that it makes no more.
    Workloads,
    Rest,
    /// After their ReplicaSets, or those would make others.
    Pods,
    /// Only when nothing else is left, or their contents would be stranded in storage.
    Containers,
}

impl Cluster {
    /// Records the cluster as it is, as the state that each attempt starts from.
    pub async fn take_inventory(&self) -> Result<()> {
        self.observer.sync().await?;
        let mut inventory = Inventory::default();
        (inventory.nodes, inventory.images) = tokio::try_join!(self.sweep_nodes(), self.image_references())?;
        inventory.had_unreadable = !self.store().unreadable().is_empty();
        self.api_proxy.status_writers().forget();
        inventory.set_objects(self.store().all());
        self.scope.set_inventory(inventory);
        Ok(())
    }

    /// An error means that the cluster is not as recorded, and must not be used again.
    pub async fn reset(&self) -> Result<()> {
        let deadline = Instant::now() + LIMIT;
        let inventory = self.scope.inventory();
        let mut trouble = None;
        let verified = loop {
            let differences = self.differences(&inventory, &self.store().all());
            if !differences.is_empty() {
                tracing::debug!(differences = differences.len(), first = %differences[0], "a round of the reset");
                trouble = self.round(&differences).await.err().or(trouble);
            }
            // Events keep arriving for a while. They are deleted as they are found, and fail no reset.
            let first_left =
                |objects: &[Object]| self.differences(&inventory, objects).into_iter().find(|left| !is_event(left));
            let mut left = first_left(&self.store().all());
            if left.is_none() {
                tracing::debug!("verifying the reset");
                self.verify(&inventory, deadline).await?;
                let objects = self.store().all();
                left = first_left(&objects);
                if left.is_none() {
                    break objects;
                }
            }
            if let Some(left) = left.filter(|_| Instant::now() > deadline) {
                bail!("{left}{}", trouble.map(|error| format!(" ({error:#})")).unwrap_or_default());
            }
        };
        // Equal in all that matters, but what was made again has new uids.
        let mut renewed = Inventory::clone(&inventory);
        let is_kept = |object: &Object| !object.is("", "Event") || inventory.counterpart(object).is_some();
        renewed.set_objects(verified.into_iter().filter(is_kept).collect());
        self.scope.set_inventory(renewed);
        self.api_proxy.status_writers().forget();
        Ok(())
    }

    fn differences(&self, inventory: &Inventory, objects: &[Object]) -> Vec<Difference> {
        inventory.differences(objects, |object| self.scope.root(object))
    }

    /// Checks all but the objects themselves, then brings the store up to date so that the caller can check those.
    async fn verify(&self, inventory: &Inventory, deadline: Instant) -> Result<()> {
        if let Some(load_balancer) = &self.load_balancer {
            load_balancer.settle().await?;
        }
        let is_sound = async { self.defects().await.pop().map_or(Ok(()), |defect| bail!(defect.message)) };
        let (nodes, (), ()) = tokio::try_join!(self.sweep_nodes(), self.observer.sync(), is_sound)?;
        for (node, state) in &nodes {
            let recorded = inventory.nodes.get(node).map_or("", String::as_str);
            if let Some((is, was)) = state.lines().zip(recorded.lines()).find(|(is, was)| is != was) {
                bail!("node {node} has \"{is}\" where it had \"{was}\"");
            }
        }
        let restored = self.restore_statuses(inventory).await?;
        let relapsed = || {
            self.store().all().into_iter().find_map(|object| {
                let was_well = inventory.counterpart(&object).is_none_or(|was| health::problem(was).is_none());
                let problem = health::problem(&object).filter(|_| was_well)?;
                Some(format!("{} {problem}", object.reference()))
            })
        };
        let patience = deadline.saturating_duration_since(Instant::now());
        ensure!(self.store().until(patience, || relapsed().is_none()).await, relapsed().unwrap_or_default());
        let unreadable = || self.store().unreadable().pop().filter(|_| !inventory.had_unreadable);
        if restored || unreadable().is_some() {
            self.observer.sync().await?;
        }
        unreadable().map_or(Ok(()), |problem| bail!(problem.message))
    }

    /// Once nothing of the attempt runs that could write them again. True if any had changed.
    async fn restore_statuses(&self, inventory: &Inventory) -> Result<bool> {
        let now = self.store().all();
        let writer = |is: &Object| self.api_proxy.status_writers().of(is, &self.store().resource_of(is)?.api.plural);
        let changed = status::to_restore(inventory, &now, writer);
        for (was, is) in &changed {
            let edit = self.access.edit(self.store(), is)?;
            edit.set_status(status::recorded(was, is)).await?;
            edit.patch(owners_of_fields(was)).await?;
        }
        Ok(!changed.is_empty())
    }

    /// One pass over the differences. It goes on past errors, since a later phase or round often mends their cause.
    async fn round(&self, differences: &[Difference]) -> Result<()> {
        let mut phases: BTreeMap<ResetPhase, Vec<&Difference>> = BTreeMap::new();
        for difference in differences {
            phases.entry(phase(difference)).or_default().push(difference);
        }
        if differences
            .iter()
            .any(|difference| phase(difference) != ResetPhase::Containers && !is_incidental(difference))
        {
            phases.remove(&ResetPhase::Containers);
        }
        let mut outcomes = Vec::new();
        for phase in phases.values() {
            let work: Vec<_> = phase.iter().map(|difference| self.undo(difference)).collect();
            outcomes.extend(stream::iter(work).buffer_unordered(AT_ONCE).collect::<Vec<_>>().await);
        }
        let shown = |difference: &&Difference| match difference {
            Difference::Extra(is) | Difference::Changed { is, .. } if comes_back(is) => true,
            Difference::Extra(is) => self.store().get(is.uid()).is_none(),
            Difference::Changed { is, .. } => self.store().get(is.uid()).as_ref() != Some(is),
            Difference::Missing(was) => {
                self.store().find(was.group(), was.kind(), was.namespace(), was.name()).is_some()
            }
        };
        let mut awaited: Vec<_> = phases.into_values().flatten().collect();
        self.store()
            .until(ROUND, || {
                awaited.retain(|difference| !shown(difference));
                awaited.is_empty()
            })
            .await;
        // An operator whose pod is deleted still runs, and would put back what the next round deletes.
        if differences.iter().any(|difference| difference.object().is("", "Pod")) {
            self.sweep_nodes().await?;
        }
        outcomes.into_iter().collect()
    }

    async fn undo(&self, difference: &Difference) -> Result<()> {
        let edit = self.access.edit(self.store(), difference.object())?;
        let was = match difference {
            // The namespace controller is at work on it, and would go on to empty a new namespace of the same name.
            Difference::Extra(is) if is.is("", "Namespace") && is.terminating() => return self.strip(is).await,
            Difference::Extra(is) if is.is("", "Namespace") => {
                self.strip(is).await?;
                edit.delete().await?;
                return edit.finalize().await;
            }
            Difference::Extra(is) if converts_by_webhook(is) => {
                return edit.patch(json!({"spec": {"conversion": {"strategy": "None", "webhook": null}}})).await;
            }
            // The API server is at work on it.
            Difference::Extra(is) if is_crd(is) && is.terminating() => return self.strip(is).await,
            // In this order: no finalizer can be added to an object that is being deleted.
            Difference::Extra(is) => return edit.delete().await.and(self.strip(is).await),
            Difference::Changed { was, is } => {
                let replaced = edit.replace(content(was, Some(is))).await;
                let refused = replaced.as_ref().err().and_then(|error| error.downcast_ref::<Refused>());
                if refused.is_some_and(|refused| refused.code == StatusCode::UNPROCESSABLE_ENTITY) && can_remake(is) {
                    // It differs in a field that cannot be changed. The next round finds it missing.
                    return edit.delete().await;
                }
                replaced?;
                was
            }
            Difference::Missing(was) => edit.create(content(was, None)).await.map(|()| was)?,
        };
        edit.patch(owners_of_fields(was)).await?;
        self.restart_readers(was).await
    }

    async fn strip(&self, object: &Object) -> Result<()> {
        let finalizers = object.list("/metadata/finalizers");
        if finalizers.iter().all(|finalizer| finalizer == CRD_CLEANUP) {
            return Ok(());
        }
        let kept = json!(is_crd(object).then_some([CRD_CLEANUP]));
        self.access.edit(self.store(), object)?.patch(json!({"metadata": {"finalizers": kept}})).await
    }

    /// A pod that was there before may have read the edited ConfigMap or Secret, or hold a token of the
    /// deleted ServiceAccount, and would keep it for a minute or for good.
    async fn restart_readers(&self, restored: &Object) -> Result<()> {
        if !restored.group().is_empty() || !matches!(restored.kind(), "ConfigMap" | "Secret" | "ServiceAccount") {
            return Ok(());
        }
        for pod in self.store().of_kind("", "Pod") {
            if pod.namespace() == restored.namespace() && reads(&pod["spec"], restored.kind(), restored.name()) {
                self.access.edit(self.store(), &pod)?.delete().await?;
            }
        }
        Ok(())
    }
}

fn phase(difference: &Difference) -> ResetPhase {
    let object = difference.object();
    let holds_others = object.is("", "Namespace") || is_crd(object);
    match (difference, object.group()) {
        (Difference::Extra(_), _) if converts_by_webhook(object) => ResetPhase::Gatekeepers,
        (Difference::Extra(_), _) if holds_others => ResetPhase::Containers,
        _ if holds_others => ResetPhase::Foundations,
        // The entry for a CRD's group goes by itself with the last CRD, and comes back if it is deleted sooner.
        (_, "apiregistration.k8s.io") if object["spec"]["service"].is_null() => ResetPhase::Containers,
        (_, "admissionregistration.k8s.io" | "apiregistration.k8s.io") => ResetPhase::Gatekeepers,
        (_, "apps" | "batch") if object.owner_uid().is_none() => ResetPhase::Workloads,
        (Difference::Extra(_), "") if object.kind() == "Pod" => ResetPhase::Pods,
        _ => ResetPhase::Rest,
    }
}

fn is_event(difference: &Difference) -> bool {
    difference.object().is("", "Event")
}

/// What appears in a namespace for as long as it exists, and so cannot be waited for.
fn is_incidental(difference: &Difference) -> bool {
    is_event(difference) || comes_back(difference.object())
}

fn comes_back(object: &Object) -> bool {
    matches!((object.kind(), object.name()), ("ServiceAccount", "default") | ("ConfigMap", "kube-root-ca.crt"))
}

fn is_crd(object: &Object) -> bool {
    object.is("apiextensions.k8s.io", "CustomResourceDefinition")
}

/// Its instances cannot be read, or deleted, once the webhook is gone.
fn converts_by_webhook(object: &Object) -> bool {
    is_crd(object) && object.text("/spec/conversion/strategy") == "Webhook"
}

/// Whether deleting it and creating it again loses nothing.
fn can_remake(object: &Object) -> bool {
    !is_crd(object) && !matches!(object.kind(), "Node" | "Namespace" | "PersistentVolume" | "PersistentVolumeClaim")
}

/// The recorded object, fit to replace `current` or to be created.
fn content(recorded: &Object, current: Option<&Object>) -> Value {
    let mut content = Value::clone(recorded);
    for field in ["uid", "resourceVersion", "creationTimestamp", "generation"] {
        content["metadata"][field] = current.map(|current| current["metadata"][field].clone()).unwrap_or_default();
    }
    content
}

/// Without this patch the harness would own the fields that it put back, and server-side apply would conflict with it.
fn owners_of_fields(recorded: &Object) -> Value {
    json!({"metadata": {"managedFields": recorded["metadata"]["managedFields"]}})
}

/// Whether a part of a pod's spec refers to this ConfigMap, Secret or ServiceAccount.
fn reads(part: &Value, kind: &str, name: &str) -> bool {
    match part {
        Value::Array(items) => items.iter().any(|item| reads(item, kind, name)),
        Value::Object(fields) => fields.iter().any(|(field, value)| {
            let is_reference = field.to_lowercase().starts_with(&kind.to_lowercase());
            (is_reference && (value == name || value["name"] == name)) || reads(value, kind, name)
        }),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_reads_what_it_mounts_takes_variables_from_or_runs_as() {
        let spec = json!({
            "serviceAccountName": "account",
            "volumes": [{"name": "volume", "configMap": {"name": "mounted"}}, {"secret": {"secretName": "keys"}}],
            "containers": [{"env": [{"valueFrom": {"configMapKeyRef": {"name": "variables"}}}]}],
        });
        for (kind, name) in
            [("ConfigMap", "mounted"), ("ConfigMap", "variables"), ("Secret", "keys"), ("ServiceAccount", "account")]
        {
            assert!(reads(&spec, kind, name), "{kind} {name}");
        }
        assert!(!reads(&spec, "Secret", "mounted") && !reads(&spec, "ConfigMap", "volume"));
    }
}
