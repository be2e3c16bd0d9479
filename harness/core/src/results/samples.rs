//! A scenario's many attempts, boiled down to what a reader needs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::{AttemptResult, Effect, FaultResult, Recovery, ScenarioResult, Tolerance, Verdict};
use crate::health::Warning;

/// One attempt that stands for all of its scenario that went wrong in the same way.
#[derive(Debug, Clone, Copy)]
pub struct SampleAttempt<'a> {
    pub attempt: &'a AttemptResult,
    pub count: usize,
    /// How many of them never recovered.
    pub never: usize,
}

impl AttemptResult {
    /// What tells one failure from another: its class, where no diagnosis was recorded.
    pub fn fingerprint(&self) -> &str {
        self.diagnosis.as_ref().map_or(self.class().as_str(), |diagnosis| &diagnosis.fingerprint)
    }
}

impl ScenarioResult {
    /// One sample for each way in which attempts went wrong: those of the scenario's class first, then the commonest.
    pub fn samples(&self) -> Vec<SampleAttempt<'_>> {
        if let Some(tolerance) = &self.tolerance {
            return Vec::from_iter(self.sample_of_search(tolerance));
        }
        let mut samples: Vec<SampleAttempt> = Vec::new();
        let mut places = HashMap::new();
        for attempt in self.attempts.iter().filter(|attempt| attempt.verdict != Verdict::Passed) {
            let place = *places.entry((attempt.verdict, attempt.fingerprint())).or_insert_with(|| {
                samples.push(SampleAttempt { attempt, count: 0, never: 0 });
                samples.len() - 1
            });
            let sample = &mut samples[place];
            sample.count += 1;
            sample.never += usize::from(attempt.recovery == Some(Recovery::Never));
            if sample.attempt.timeline.is_empty() && !attempt.timeline.is_empty() {
                sample.attempt = attempt;
            }
        }
        samples.sort_by_key(|sample| (self.class.as_ref() != Some(sample.attempt.class()), Reverse(sample.count)));
        samples
    }

    /// A search names one cause. Of its attempts, the one that has most to tell stands for the others.
    fn sample_of_search(&self, tolerance: &Tolerance) -> Option<SampleAttempt<'_>> {
        let cause = tolerance.cause.as_ref()?;
        let of_cause = self.attempts.iter().filter(|attempt| attempt.class.as_ref() == Some(cause));
        let like: Vec<_> = of_cause.filter(|attempt| attempt.effect() != Some(Effect::NotHit)).collect();
        let attempt =
            like.iter().rev().max_by_key(|attempt| (attempt.recovery.is_some(), !attempt.timeline.is_empty()))?;
        let never = like.iter().filter(|attempt| attempt.recovery == Some(Recovery::Never)).count();
        Some(SampleAttempt { attempt, count: like.len(), never })
    }

    /// Each fault's hits over all attempts. A search has no such sum, as its faults differ from attempt to attempt.
    pub fn hits(&self) -> Vec<FaultResult> {
        if let Some(tolerance) = &self.tolerance {
            return self.sample_of_search(tolerance).map_or(Vec::new(), |sample| sample.attempt.faults.clone());
        }
        let mut totals: Vec<FaultResult> = Vec::new();
        // By position, since a scenario may have two faults of one type.
        for (position, fault) in self.attempts.iter().flat_map(|attempt| attempt.faults.iter().enumerate()) {
            let Some(total) = totals.get_mut(position) else {
                totals.push(fault.clone());
                continue;
            };
            total.hits = total.hits.saturating_add(fault.hits);
            for (workload, hits) in &fault.by_workload {
                let sum = total.by_workload.entry(workload.clone()).or_default();
                *sum = sum.saturating_add(*hits);
            }
        }
        totals
    }

    /// The notes of all attempts, each once.
    pub fn notes(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let of_search = self.tolerance.iter().flat_map(|tolerance| &tolerance.notes);
        let notes = of_search.chain(self.attempts.iter().flat_map(|attempt| &attempt.notes));
        notes.map(String::as_str).filter(|note| seen.insert(*note)).collect()
    }

    /// The longest downtime in any attempt, by step and Service.
    pub fn downtime(&self) -> BTreeMap<(&str, &str), f64> {
        let mut longest = BTreeMap::new();
        for measured in self.attempts.iter().flat_map(|attempt| &attempt.downtime) {
            let seconds = longest.entry((measured.step.as_str(), measured.service.as_str())).or_insert(0.0);
            *seconds = measured.seconds.max(*seconds);
        }
        longest
    }

    /// One for each class and object.
    pub fn warnings(&self) -> Vec<&Warning> {
        let mut seen = HashSet::new();
        let warnings = self.attempts.iter().flat_map(|attempt| &attempt.warnings);
        warnings.filter(|warning| seen.insert((warning.class, &warning.object))).collect()
    }
}
