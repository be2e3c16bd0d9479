//! What shows only beside another rendering.

use std::collections::HashMap;

use serde_json::Value;

use super::case::{Choice, MARKER, Origin, marker};
use super::checks::{CaseOutcome, is_hook};
use super::condition::spelling;
use super::path::{entries, is_listed, is_truthy, split};
use super::rendering::{FieldChange, Rendering, differences};
use super::symptom::{RenderCheck, Symptom, dotted};
use super::{RenderPlan, RenderTrial};

/// Fields where leaving out a zero or a false does not mean the same.
pub(super) const MEANT_WHEN_ZERO: &str = "replicas revisionHistoryLimit backoffLimit \
    ttlSecondsAfterFinished successfulJobsHistoryLimit failedJobsHistoryLimit maxUnavailable maxSurge runAsUser \
    runAsGroup fsGroup automountServiceAccountToken enableServiceLinks allowPrivilegeEscalation \
    allocateLoadBalancerNodePorts hostUsers";
/// Fields that take a zero, which may be left out, but not be replaced with another number.
pub(super) const OFTEN_ZERO: &str = "minAvailable minReplicas minReplicaCount terminationGracePeriodSeconds \
    initialDelaySeconds minReadySeconds weight";
const IMMUTABLE: [(&str, &str); 10] = [
    ("Deployment StatefulSet DaemonSet ReplicaSet", "/spec/selector"),
    ("StatefulSet", "/spec/volumeClaimTemplates"),
    ("StatefulSet", "/spec/serviceName"),
    ("StatefulSet", "/spec/podManagementPolicy"),
    ("Job", "/spec/template"),
    ("RoleBinding ClusterRoleBinding", "/roleRef"),
    ("Service", "/spec/clusterIP"),
    ("Secret", "/type"),
    ("PersistentVolumeClaim", "/spec/accessModes"),
    ("StorageClass", "/parameters"),
];
/// What the API server fills in within those fields.
const DEFAULTS: &str = "OrderedReady Opaque Filesystem v1 PersistentVolumeClaim rbac.authorization.k8s.io";

impl RenderPlan {
    pub(super) fn beside_context(
        &self,
        trial: &RenderTrial,
        outcome: &CaseOutcome,
        context: &CaseOutcome,
    ) -> Vec<Symptom> {
        let (Some(subject), Some(now), Some(before)) = (&trial.subject, &outcome.rendering, &context.rendering) else {
            return Vec::new();
        };
        let old_value = trial.context.value_at(&subject.path, &self.chart.values);
        let mut symptoms: Vec<_> =
            outcome.changes.iter().filter_map(|change| lost(subject, old_value, change, now)).collect();
        let extras = trial
            .context
            .choices()
            .iter()
            .filter(|_| !is_truthy(&subject.value))
            .filter(|extra| self.unrelated_switches(&extra.path).contains(subject));
        symptoms.extend(extras.filter_map(|extra| lost_extra(extra, subject, &outcome.changes, now)));
        let may_be_immutable =
            |change: &FieldChange| IMMUTABLE.iter().any(|(_, field)| change.pointer.starts_with(field));
        if outcome.changes.iter().any(may_be_immutable) {
            symptoms.extend(immutable(before, now));
        }
        symptoms
    }
}

/// A field that had the value, and does not get its zero, its false, or the same number through `--set`.
fn lost(subject: &Choice, old_value: Option<&Value>, change: &FieldChange, now: &Rendering) -> Option<Symptom> {
    let is_meant =
        is_listed(MEANT_WHEN_ZERO, change.key()) || (is_listed(OFTEN_ZERO, change.key()) && !change.after.is_null());
    let is_zero = (subject.value == 0 || subject.value == false) && is_meant;
    if subject.origin == Origin::Awkward && subject.value == "25%" && change.after == 0 {
        let problem = format!("gets 0 for {}, where 25% was asked for", dotted(&change.pointer));
        return Some(Symptom::at(RenderCheck::Lost, &change.template, now.object(change)?, &change.pointer, &problem));
    }
    let asked = match subject.origin {
        Origin::Flag => format!("{} was given with --set, and not in a file", subject.value),
        _ if is_zero => format!("{} was asked for", subject.value),
        _ => return None,
    };
    if spelling(&change.before) != spelling(old_value?) || spelling(&change.after) == spelling(&subject.value) {
        return None;
    }
    let got = if change.after.is_null() { "none".into() } else { change.after.to_string() };
    let problem = format!("gets {got} for {}, where {asked}", dotted(&change.pointer));
    let symptom = Symptom::at(RenderCheck::Lost, &change.template, now.object(change)?, &change.pointer, &problem);
    Some(Symptom { excerpt: if is_zero { "zero" } else { "" }.into(), ..symptom })
}

/// Extra entries that vanish from an object when something unrelated is turned off.
fn lost_extra(extra: &Choice, switch: &Choice, changes: &[FieldChange], now: &Rendering) -> Option<Symptom> {
    let text = marker(&extra.path, 0);
    let change =
        changes.iter().find(|change| !change.pointer.is_empty() && change.before.to_string().contains(&text))?;
    // If a whole container goes, its extras go with it.
    if holds_container(&change.before) || now.0.values().any(|output| output.text.contains(&text)) {
        return None;
    }
    let problem =
        format!("loses {} when {} is {}", extra.path, switch.path, if switch.value == false { "off" } else { "empty" });
    let mut symptom = Symptom::at(RenderCheck::Lost, &change.template, now.object(change)?, "", &problem);
    symptom.id.detail = extra.path.to_string();
    Some(symptom)
}

fn holds_container(value: &Value) -> bool {
    value.get("image").is_some() || entries(value).any(holds_container)
}

/// What an upgrade from one rendering to the other would be refused for.
pub fn immutable(before: &Rendering, after: &Rendering) -> Vec<Symptom> {
    let earlier = before.beyond(after).flat_map(|(_, output)| &output.objects);
    let earlier: HashMap<_, _> = earlier.map(|object| (object.reference(), object)).collect();
    let changed =
        after.beyond(before).flat_map(|(template, output)| output.objects.iter().map(move |object| (template, object)));
    let is_unset = |value: &Value| !is_truthy(value) || value.as_str().is_some_and(|text| is_listed(DEFAULTS, text));
    let mut symptoms = Vec::new();
    for (template, object) in changed.filter(|(_, object)| {
        !is_hook(object) && (!object.group().contains('.') || object.group().ends_with(".k8s.io"))
    }) {
        let Some(old) = earlier.get(&object.reference()) else { continue };
        for (_, field) in IMMUTABLE.iter().filter(|(kinds, _)| is_listed(kinds, object.kind())) {
            let [old, new] = [old, &object].map(|side| side.pointer(field).unwrap_or(&Value::Null));
            let mut first = None;
            differences(old, new, field.to_string(), &mut |at, old, new| {
                // A Service keeps the address that it has, if it is given none.
                if !(is_unset(new) && (is_unset(old) || *field == "/spec/clusterIP")) {
                    first.get_or_insert((at, old.to_string(), new.to_string()));
                }
            });
            if let Some((at, old, new)) = first {
                let problem = format!("changes {} from {old} to {new}, which no upgrade may do", dotted(&at));
                let symptom = Symptom::at(RenderCheck::Immutable, template, object, field, &problem);
                symptoms.push(Symptom { excerpt: MARKER.replace_all(split(&at).1, "").into(), ..symptom });
            }
        }
    }
    symptoms
}

/// What differs between two renderings of the same values.
pub fn unstable(first: &Rendering, second: &Rendering) -> Vec<Symptom> {
    let symptom = |change: FieldChange| {
        let object = second.object(&change).filter(|object| !is_hook(object))?;
        let problem =
            format!("gets another {} at each render, and so at each sync of Argo CD", dotted(&change.pointer));
        Some(Symptom::at(RenderCheck::Unstable, &change.template, object, &change.pointer, &problem))
    };
    let mut symptoms: Vec<_> = second.changes_from(first).into_iter().filter_map(symptom).collect();
    // A checksum only follows from what is random.
    symptoms.sort_by_key(|symptom| symptom.field.contains("/annotations/"));
    symptoms
}
