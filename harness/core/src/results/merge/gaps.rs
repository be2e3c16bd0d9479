//! Results that should be there and are not.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::Serialize;

use crate::plan::Shard;
use crate::results::Results;

/// How many missing shards of a leg are named one by one.
const NAMED_SHARDS: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Gap {
    pub kind: GapKind,
    /// The leg, the shard's label or the file.
    pub name: String,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    NoResults,
    MissingLeg,
    MissingShard,
    Unfinished,
    Truncated,
    Unreadable,
    NewerFormat,
}

impl Gap {
    pub fn of_file(kind: GapKind, path: &Path, problem: &str) -> Self {
        Self { kind, name: path.display().to_string(), message: format!("{} {problem}.", path.display()) }
    }
}

pub(super) fn unfinished(run: &Results) -> Option<Gap> {
    run.unfinished.then(|| {
        let name = run.label();
        Gap { kind: GapKind::Unfinished, message: format!("{name} is unfinished: some attempts are not here."), name }
    })
}

pub(super) fn missing_legs(runs: &[Results], expected: &[String]) -> Vec<Gap> {
    let mut named: HashSet<_> = runs.iter().flat_map(|run| [run.leg.name.clone(), run.label()]).collect();
    let gap = |name: &String| Gap {
        kind: GapKind::MissingLeg,
        name: name.clone(),
        message: format!("{name} is missing: the leg was expected, and has no results."),
    };
    expected.iter().filter(|name| named.insert(name.to_string())).map(gap).collect()
}

/// Of the runs of one leg: whether they hold every attempt that was planned, and the shards that they lack.
pub(super) fn shards(runs: &[Results]) -> (bool, Vec<Gap>) {
    let mut splits: BTreeMap<u32, HashSet<u32>> = BTreeMap::new();
    for Shard { index, count } in runs.iter().filter_map(|run| run.shard) {
        splits.entry(count).or_default().insert(index);
    }
    let leg = &runs[0].leg;
    let mut gaps = Vec::new();
    for (count, present) in splits {
        for index in (1..=count).filter(|index| !present.contains(index)).take(NAMED_SHARDS) {
            let name = leg.label(Some(Shard { index, count }));
            let message = format!("{name} is missing: shard {index}/{count} of {} has no results.", leg.name);
            gaps.push(Gap { kind: GapKind::MissingShard, name, message });
        }
        if let more @ 1.. = (count as usize - present.len()).saturating_sub(NAMED_SHARDS) {
            let message = format!("{} is missing {more} more of its {count} shards.", leg.name);
            gaps.push(Gap { kind: GapKind::MissingShard, name: leg.name.clone(), message });
        }
    }
    let whole = gaps.is_empty() && !runs.iter().any(|run| run.unfinished && run.shard.is_some());
    (whole, gaps)
}
