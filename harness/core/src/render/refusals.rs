//! Whether a case leads into a `fail`, or lacks a `required` value, as far as the templates' conditions tell.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::case::{Case, Choice};
use super::path::ValuePath;
use super::template::{BranchId, Usage};

/// The refusals that the base values do not reach, by each value that they depend on.
pub struct Refusals(BTreeMap<ValuePath, BTreeSet<BranchId>>);

impl Refusals {
    pub fn of(usage: &Usage, base: &Value) -> Self {
        let is_open =
            |id: &&BranchId| !usage.ways[**id].is_empty() && usage.reaches(**id, &|path| path.find(base)) != Some(true);
        let mut by_path = BTreeMap::<ValuePath, BTreeSet<BranchId>>::new();
        for id in usage.refusals.iter().filter(is_open) {
            for path in usage.outwards(*id).flat_map(|branch| usage.branches[branch].condition.paths()) {
                by_path.entry(path.clone()).or_default().insert(*id);
            }
        }
        Self(by_path)
    }

    /// The first that the case reaches, of those that depend on one of `choices`.
    pub fn reached(&self, usage: &Usage, base: &Value, case: &Case, choices: &[Choice]) -> Option<BranchId> {
        let mut candidates = BTreeSet::<BranchId>::new();
        for Choice { path, .. } in choices {
            candidates.extend((1..path.0.len()).filter_map(|length| self.0.get(&path.prefix(length))).flatten());
            let within = self.0.range(path..).take_while(|(other, _)| other.starts_with(path));
            candidates.extend(within.flat_map(|(_, ids)| ids));
        }
        candidates.into_iter().find(|id| usage.reaches(*id, &|path| case.value_at(path, base)) == Some(true))
    }
}
