//! Users' own entries that are printed only under a condition which has nothing to do with them.

use std::collections::BTreeSet;

use super::RenderPlan;
use super::case::{Choice, Origin};
use super::condition::{Demand, Test};
use super::path::{PathStep, ValuePath, is_listed, is_truthy, words};
use super::template::{Read, Use};

/// Kubernetes' own names for what any pod or object may be given, whatever else is on.
const ALWAYS_APT: &str = "labels annotations podLabels podAnnotations nodeSelector tolerations affinity env envFrom \
    topologySpreadConstraints priorityClassName imagePullSecrets hostAliases lifecycle initContainers";

impl RenderPlan {
    /// For a value that should apply whatever is beside it: each way to turn off a neighbour that it seems to need.
    pub(super) fn unrelated_switches(&self, path: &ValuePath) -> Vec<Choice> {
        let own = words(path.last_key());
        if !(is_listed("extra additional", &own[0]) || is_listed(ALWAYS_APT, path.last_key())) || path.has_each() {
            return Vec::new();
        }
        let prints: Vec<_> = self.usage.at(path).iter().filter(|read| !matches!(read.how, Use::Tested)).collect();
        let ways: Vec<_> = prints.iter().flat_map(|read| &self.usage.ways[read.branch]).collect();
        let is_needed = |demand: &&Demand| {
            demand.test == Test::Truthy && demand.must_hold && ways.iter().all(|way| way.contains(demand))
        };
        let needed = ways.first().into_iter().flat_map(|way| way.iter()).filter(is_needed);
        let unrelated =
            needed.filter(|demand| self.is_unrelated(path, &demand.path) && !self.is_in_loop(&prints, &demand.path));
        let turned_off = unrelated.filter_map(|demand| {
            let default = demand.path.find(&self.chart.values)?;
            let off =
                if default.is_boolean() { false.into() } else { Some(default).filter(|old| !is_truthy(old))?.clone() };
            Some(Choice::new(&demand.path, off, Origin::Chart))
        });
        turned_off.collect()
    }

    fn is_unrelated(&self, path: &ValuePath, other: &ValuePath) -> bool {
        let own = words(path.last_key());
        let others: BTreeSet<_> = other.keys().skip(path.0.len() - 1).flat_map(words).collect();
        let stem = |word: &str| word.trim_end_matches('s').to_owned();
        let shared: Vec<_> =
            own.iter().map(|word| stem(word)).filter(|word| others.iter().any(|other| stem(other) == *word)).collect();
        if self.default_of(other).is_boolean() {
            // The switch of a section beside it. That of its own section is meant to hide it.
            return other.parent().parent() == path.parent()
                && other.0.len() > path.0.len()
                && !other.starts_with(path)
                && shared.is_empty();
        }
        // A mount is of no use without its volume.
        let is_collection = self.default_of(other).is_array() || self.default_of(other).is_object();
        is_collection && other != path && other.parent() == path.parent() && !shared.iter().any(|word| word == "volume")
    }

    /// Whether it is printed once for each entry of the other, as extra paths are for each host.
    fn is_in_loop(&self, prints: &[&Read], other: &ValuePath) -> bool {
        let loops: Vec<_> = self.usage.at(&other.join(PathStep::Each)).iter().map(|read| read.branch).collect();
        prints.iter().any(|print| self.usage.outwards(print.branch).any(|branch| loops.contains(&branch)))
    }

    /// For a list or map that the defaults ignore: two switches, of which it would be enough to turn off either.
    ///
    /// With one such switch the value is an alternative to what that turns on. With two, a case was forgotten.
    pub(super) fn hidden_by_defaults(&self, path: &ValuePath) -> Option<[&ValuePath; 2]> {
        let entry = path.join(PathStep::Each);
        let reads = self.usage.at(path).iter().chain(self.usage.at(&entry));
        let prints = reads.filter(|read| {
            read.how == Use::Printed && !self.chart.templates[read.template].name.ends_with("NOTES.txt")
        });
        let mut switches = BTreeSet::new();
        for way in prints.flat_map(|read| &self.usage.ways[read.branch]) {
            let unmet: Vec<_> = way.iter().filter(|demand| !demand.is_met && !demand.path.starts_with(path)).collect();
            match unmet.as_slice() {
                [] => return None,
                [only] if *self.default_of(&only.path) == true => drop(switches.insert(&only.path)),
                _ => {}
            }
        }
        let mut switches = switches.into_iter();
        Some([switches.next()?, switches.next()?])
    }
}
