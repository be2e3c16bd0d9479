//! Failures that are one and the same, wherever they happened.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::Merged;
use crate::results::{ResultClass, Verdict, percent};

#[derive(Debug, Serialize)]
pub struct FailureGroup<'a> {
    pub fingerprint: &'a str,
    pub class: &'a ResultClass,
    pub summary: String,
    /// Failed attempts.
    pub failures: usize,
    /// Of all failed attempts, from 0 to 1.
    pub share: f64,
    pub places: Vec<FailurePlace<'a>>,
}

#[derive(Debug, Serialize)]
pub struct FailurePlace<'a> {
    pub leg: &'a str,
    pub suite: &'a str,
    pub scenario: &'a str,
    pub failures: usize,
}

impl Merged {
    /// The largest first. Known failures count: they are failures. A search that found no flaw does not.
    pub fn groups(&self) -> Vec<FailureGroup<'_>> {
        let mut groups = BTreeMap::new();
        for (leg, scenario) in
            self.cells().filter(|(_, scenario)| scenario.tolerance.is_none() || scenario.verdict == Verdict::Failed)
        {
            for sample in scenario.samples().into_iter().filter(|sample| sample.attempt.verdict == Verdict::Failed) {
                let (fingerprint, class) = (sample.attempt.fingerprint(), sample.attempt.class());
                let group = groups.entry(fingerprint).or_insert_with(|| {
                    let summary = sample.attempt.summary();
                    FailureGroup { fingerprint, class, summary, failures: 0, share: 0.0, places: Vec::new() }
                });
                group.failures += sample.count;
                let (suite, scenario) = (&scenario.suite, &scenario.name);
                group.places.push(FailurePlace { leg: &leg.name, suite, scenario, failures: sample.count });
            }
        }
        let all: usize = groups.values().map(|group| group.failures).sum();
        let mut groups: Vec<_> = groups.into_values().collect();
        for group in &mut groups {
            group.share = group.failures as f64 / all as f64;
        }
        groups.sort_by_key(|group| Reverse(group.failures));
        groups
    }
}

impl FailureGroup<'_> {
    /// `37% of failures are this one`
    pub fn claim(&self) -> String {
        format!("{} of failures are this one", percent(self.share))
    }
}
