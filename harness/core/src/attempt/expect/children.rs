//! `children_follow`: what an operator made stays with its resource, goes with it, and comes back with it.

use serde_json::Value;

use super::changes::{self, BINDING, FieldDifference};
use super::kubernetes::{self, Scaled};
use super::{Expectations, leftovers};
use crate::attempt::Known;
use crate::attempt::children::{self, Child};
use crate::attempt::objects::Objects;
use crate::class::Class;
use crate::end_state::Identity;
use crate::evidence::{Object, Observed, Problem};
use crate::health;

/// What the step did to a resource.
enum Fate<'a> {
    Kept,
    /// Its spec was changed, or it is new, so its children may be too.
    Edited,
    Deleted,
    Replaced(&'a Object),
}

pub fn astray(step: &str, before: &Expectations, known: &mut Known) -> Vec<Problem> {
    let objects = &known.objects;
    let (resources, family) = (children::resources(objects), children::all(objects));
    let of_kept = family.iter().filter(|child| matches!(fate(child.parent, before, objects), Fate::Kept));
    let mut problems: Vec<Problem> = of_kept.filter_map(|child| disturbed(child, &family, before, objects)).collect();
    problems.extend(lagging(before, objects));
    problems.sort_by_key(|problem| (problem.class != Some(Class::DataAtRisk), problem.class, problem.object.clone()));

    let first_made = resources.iter().filter_map(|seen| seen.created_at).reduce(f64::min);
    let mut writes = objects.pod_writes.all().filter_map(|written| written.times.back());
    if family.is_empty() && !writes.any(|at| first_made.is_some_and(|made| *at >= made)) {
        let why = format!("no pod acted on a custom resource of the steps up to \"{step}\"");
        known.untested.push(format!("children_follow was not tested: {why}"));
    }
    problems
}

/// What has yet to go with a resource that was deleted, or to come with one that was made anew.
pub fn lagging(before: &Expectations, objects: &Objects) -> Vec<Problem> {
    let (resources, family) = (children::resources(objects), children::all(objects));
    let mut problems = Vec::new();
    for Child { seen, parent } in &family {
        let (child, name) = (&seen.object, parent.object.reference());
        match fate(parent, before, objects) {
            Fate::Deleted if seen.deleted_at.is_none() && !leftovers::is_kept_on_purpose(child, objects) => {
                let message = format!("is left behind, though {name} is gone");
                problems.push(Problem::of(child.reference(), message).classed(Class::Leftovers));
            }
            Fate::Replaced(_) if before.had(child) && successor(child, &family).is_none() => {
                let message = format!("was not made again for the new {name}");
                problems.push(Problem::of(child.reference(), message).classed(Class::StateDiverged));
            }
            _ => {}
        }
    }
    for resource in &resources {
        if let Fate::Replaced(new) = fate(resource, before, objects)
            && resource.object["status"].is_object()
            && !new["status"].is_object()
        {
            let message = "has no status, though the one that it replaced had";
            problems.push(Problem::of(new.reference(), message).classed(Class::StateDiverged));
        }
    }
    problems.extend(finalizers_left(&resources, before, objects));
    problems
}

fn fate<'a>(resource: &Observed, before: &Expectations, objects: &'a Objects) -> Fate<'a> {
    let object = &resource.object;
    let Some(was) = before.version_of(object) else { return Fate::Edited };
    match objects.index.find(object.group(), object.kind(), object.namespace(), object.name()) {
        None => Fate::Deleted,
        Some(is) if is.uid() != was.uid() => Fate::Replaced(is),
        Some(is) if is.has_content_of(was) && !is.terminating() => Fate::Kept,
        Some(_) => Fate::Edited,
    }
}

/// The child itself if it is still there, or one in its place.
fn successor<'a>(child: &Object, family: &[Child<'a>]) -> Option<&'a Object> {
    let existing = family.iter().filter(|other| other.seen.deleted_at.is_none()).map(|other| &other.seen.object);
    existing.filter(|other| !other.terminating()).find(|other| Identity::of(other) == Identity::of(child))
}

/// What became of a child whose resource was left as it was.
fn disturbed(
    Child { seen, parent }: &Child,
    family: &[Child],
    before: &Expectations,
    objects: &Objects,
) -> Option<Problem> {
    let child = &seen.object;
    let what = match (before.version_of(child), seen.deleted_at) {
        (Some(was), None) => changed(was, child, before, objects)?,
        (Some(_), Some(_)) if successor(child, family).is_some() => "was deleted and created again".into(),
        (Some(_), Some(_)) => "was deleted".into(),
        (None, None) => {
            let is_its_like = |other: &&Child| {
                other.seen.deleted_at.is_none() && Identity::of(&other.seen.object) == Identity::of(child)
            };
            let mut alike = family.iter().filter(is_its_like).map(|other| &other.seen.object);
            format!("was created beside {}", alike.find(|other| before.had(other))?.name())
        }
        (None, Some(_)) => return None,
    };
    let is_data = child.is("", "PersistentVolumeClaim") && seen.deleted_at.is_some();
    let message = format!("{what}, though {} is as it was", parent.object.reference());
    Some(Problem::of(child.reference(), message).classed(if is_data {
        Class::DataAtRisk
    } else {
        Class::NotIdempotent
    }))
}

fn changed(was: &Object, is: &Object, before: &Expectations, objects: &Objects) -> Option<String> {
    let without_digits = |value: &Value| value.to_string().replace(|letter: char| letter.is_ascii_digit(), "");
    let is_autoscaled = matches!(kubernetes::scaled(is, before.at, objects), Scaled::ByAutoscaler { .. });
    let counts = |FieldDifference { field, was, is }: &FieldDifference| {
        let is_a_stamp = !field.starts_with("spec.") && without_digits(was) == without_digits(is);
        let is_kubernetes =
            BINDING.iter().any(|start| field.starts_with(start)) || (is_autoscaled && field == "spec.replicas");
        !field.starts_with("metadata.annotations.") && !is_a_stamp && !is_kubernetes
    };
    let fields: Vec<_> = changes::differences(was, is).into_iter().filter(counts).map(|found| found.field).collect();
    (!fields.is_empty()).then(|| changes::changed_in(fields))
}

/// Those that a pod has put on other objects for the resources' sake, once the step has deleted the last resource.
fn finalizers_left(resources: &[&Observed], before: &Expectations, objects: &Objects) -> Vec<Problem> {
    let are_gone = resources.iter().all(|seen| seen.deleted_at.is_some());
    let first_made = resources.iter().filter(|seen| before.had(&seen.object)).filter_map(|seen| seen.created_at);
    let Some(first_made) = first_made.reduce(f64::min).filter(|_| are_gone) else { return Vec::new() };
    let left = |object: &Object| {
        objects.pod_writes.of(object).filter(|written| !written.was_made && written.first_at >= first_made)?;
        let mut finalizers = object.list("/metadata/finalizers").iter().filter_map(Value::as_str);
        let finalizer = finalizers.find(|name| health::is_foreign_finalizer(name))?;
        let message = format!("still has the finalizer {finalizer}, though no custom resource is left");
        Some(Problem::of(object.reference(), message).classed(Class::Leftovers))
    };
    objects.existing().filter_map(left).collect()
}
