//! What Kubernetes did by itself while a step ran, which is not the step's doing.

use crate::attempt::objects::{Objects, Scaling};
use crate::evidence::Object;
use crate::evidence::index::text;
use crate::health;

/// The watches keep no order among themselves, and Kubernetes' times are in whole seconds.
const LAG: f64 = 2.0;

/// Who changed a workload's replicas since some time.
pub enum Scaled {
    /// It has no autoscaler.
    Freely,
    /// Only its autoscaler, if anyone.
    ByAutoscaler { went_down: bool },
    /// Someone set this number, beside its autoscaler.
    AgainstAutoscaler(i64),
}

pub fn scaled(workload: &Object, since: f64, objects: &Objects) -> Scaled {
    let scales_it = |scaler: &&Object| {
        let target = &scaler["spec"]["scaleTargetRef"];
        scaler.namespace() == workload.namespace()
            && target["name"] == workload.name()
            && target["kind"].as_str().unwrap_or("Deployment") == workload.kind()
    };
    let scalers: Vec<&Object> = objects.existing().filter(scales_it).collect();
    if scalers.is_empty() {
        return Scaled::Freely;
    }
    let is_its = |scaling: &&Scaling| scaling.uid == workload.uid() && scaling.at >= since;
    let scalings: Vec<&Scaling> = objects.scalings.iter().filter(is_its).collect();
    match scalings.iter().find(|scaling| !scalers.iter().any(|scaler| made(scaler, scaling, objects))) {
        Some(other) => Scaled::AgainstAutoscaler(other.to),
        None => Scaled::ByAutoscaler { went_down: scalings.iter().any(|scaling| scaling.to < scaling.from) },
    }
}

fn made(scaler: &Object, Scaling { at, from, to, .. }: &Scaling, objects: &Objects) -> bool {
    // KEDA itself goes to zero and back, and leaves the rest to a HorizontalPodAutoscaler.
    if !scaler.is("autoscaling", "HorizontalPodAutoscaler") {
        return *from == 0 || *to == 0;
    }
    let bound = |name: &str| scaler["spec"][name].as_i64().unwrap_or(1);
    let within_bounds = (*from).min(bound("maxReplicas")).max(bound("minReplicas"));
    let announcement = format!("New size: {to};");
    let mut events = objects.events().into_iter().filter(|event| event.object_uid == scaler.uid());
    *to == within_bounds || events.any(|event| event.last_at + LAG >= *at && event.message.starts_with(&announcement))
}

/// The StatefulSet that made this claim, which it names `TEMPLATE-SET-ORDINAL`.
pub fn set_of_claim<'a>(claim: &Object, objects: &'a Objects) -> Option<&'a Object> {
    let (stem, _) = claim.name().rsplit_once('-').filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok())?;
    let made_it = |set: &&Object| {
        let mut templates = set.list("/spec/volumeClaimTemplates").iter();
        set.kind() == "StatefulSet"
            && set.namespace() == claim.namespace()
            && templates.any(|template| stem == format!("{}-{}", text(&template["metadata"]["name"]), set.name()))
    };
    let sets = objects.all().map(|seen| &seen.object).filter(|_| claim.is("", "PersistentVolumeClaim"));
    sets.filter(made_it).min_by_key(|set| objects.is_deleted(set.uid()))
}

/// Whether a Job of this one's name was removed, or is being so, because its `ttlSecondsAfterFinished` ran out.
pub fn has_expired(job: &Object, objects: &Objects) -> bool {
    let name = job.reference();
    let mut namesakes = objects.all().filter(|seen| seen.object.is("batch", "Job") && seen.object.reference() == name);
    namesakes.any(|seen| {
        let (Some(ttl), Some(removed_at)) =
            (seen.object.number("/spec/ttlSecondsAfterFinished"), seen.terminating_since())
        else {
            return false;
        };
        // With no such state in its history, it ended before the attempt.
        let is_end = |state: &str| state == "is complete" || state.starts_with("failed");
        let ended_at =
            seen.history.iter().find(|snapshot| is_end(&snapshot.state)).filter(|_| seen.created_at.is_some());
        health::has_ended(&seen.object) && ended_at.is_none_or(|ended| removed_at + LAG >= ended.at + ttl as f64)
    })
}

/// Whether a provisioner made this volume for a claim, which then speaks for it.
pub fn is_provisioned(volume: &Object) -> bool {
    volume.is("", "PersistentVolume")
        && volume["metadata"]["annotations"]["pv.kubernetes.io/provisioned-by"].is_string()
}
