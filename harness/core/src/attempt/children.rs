//! The custom resources that the steps made, and what an operator made for each.

use serde_json::Value;

use super::controllers;
use super::objects::Objects;
use crate::evidence::{Object, Observed};
use crate::health;

pub struct Child<'a> {
    pub seen: &'a Observed,
    pub parent: &'a Observed,
}

/// Deleted ones too.
pub fn resources(objects: &Objects) -> Vec<&Observed> {
    let is_a_steps = |seen: &&Observed| seen.created_at.is_some() && !controllers::is_made_by_one(seen, objects);
    let custom = objects.all().filter(|seen| health::is_custom(&seen.object) && seen.object.owner_uid().is_none());
    custom.filter(is_a_steps).collect()
}

/// Deleted ones too, but no Jobs and nothing else that comes and goes by itself.
pub fn all(objects: &Objects) -> Vec<Child<'_>> {
    let resources = resources(objects);
    let lasts = |seen: &&Observed| !controllers::is_passing(&seen.object) && !controllers::is_a_run(&seen.object);
    let made = objects.all().filter(|seen| !resources.is_empty() && controllers::is_made_by_one(seen, objects));
    made.filter(lasts).filter_map(|seen| Some(Child { seen, parent: parent_of(seen, &resources, objects)? })).collect()
}

/// `counts` says whether the suite has left an object to be judged.
pub fn existing<'a>(objects: &'a Objects, counts: &dyn Fn(&Object) -> bool) -> Vec<&'a Object> {
    let existing = all(objects).into_iter().filter(|child| child.seen.deleted_at.is_none());
    existing.map(|child| &child.seen.object).filter(|object| !object.terminating() && counts(object)).collect()
}

fn parent_of<'a>(child: &Observed, resources: &[&'a Observed], objects: &Objects) -> Option<&'a Observed> {
    let lineage = objects.lineage(&child.object);
    let root = lineage.last()?;
    if lineage.len() > 1 && health::is_custom(root) {
        return resources.iter().copied().find(|resource| resource.object.uid() == root.uid());
    }
    let named =
        resources.iter().filter(|resource| resource.created_at <= child.created_at && names(root, &resource.object));
    // `db-2-keys` is of `db-2` and not of `db`, and of the latest resource that had that name.
    let rank = |resource: &&&Observed| (resource.object.name().len(), resource.created_at.map(f64::to_bits));
    named.max_by_key(rank).copied()
}

/// Whether the resource's name is a part of the child's, or the value of one of its labels or annotations.
fn names(child: &Object, resource: &Object) -> bool {
    let between_dashes = |name: &str| format!("-{}-", name.replace(['.', ':', '_'], "-"));
    let marks = ["labels", "annotations"].into_iter().filter_map(|part| child["metadata"][part].as_object());
    let mut values = marks.flat_map(|marks| marks.values()).filter_map(Value::as_str);
    between_dashes(child.name()).contains(&between_dashes(resource.name()))
        || values.any(|value| value == resource.uid() || value.rsplit('/').next() == Some(resource.name()))
}
