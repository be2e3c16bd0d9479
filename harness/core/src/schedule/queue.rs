//! Handing out a plan's attempts, and gathering their results in the plan's order, whichever ends first.

use std::collections::HashSet;

use super::pace::{WorkLeft, least_seconds};
use crate::plan::{Plan, PlannedScenario, rerun};
use crate::results::{AttemptResult, Results, ScenarioResult, Verdict};
use crate::suite::{BASELINE, Suite};

pub struct Queue<'a> {
    plan: &'a Plan,
    node_image: Option<&'a str>,
    entries: Vec<QueuedScenario<'a>>,
    /// For each suite: whether an attempt of its baseline has passed, which the other scenarios wait for.
    baseline_passed: Vec<bool>,
    /// So many entries have their verdict. They are the first of the results.
    finished: usize,
}

/// One scenario.
struct QueuedScenario<'a> {
    suite: usize,
    planned: &'a PlannedScenario,
    /// How many of its attempts are wanted, and how many have been handed out and have come back.
    wanted: usize,
    started: usize,
    ended: usize,
}

/// An attempt that has been handed out.
#[derive(Debug, Clone, Copy)]
pub struct QueuedAttempt<'a> {
    /// Its place in the plan.
    pub suite: usize,
    pub planned: &'a PlannedScenario,
    /// Its place among the scenario's attempts.
    pub index: usize,
    entry: usize,
}

impl<'a> Queue<'a> {
    pub fn new(plan: &'a Plan, node_image: Option<&'a str>) -> Self {
        let entries = plan.suites.iter().enumerate().flat_map(|(suite, planned)| {
            let entry = move |planned: &'a PlannedScenario| QueuedScenario {
                suite,
                planned,
                wanted: planned.attempts.len(),
                started: 0,
                ended: 0,
            };
            planned.scenarios.iter().map(entry)
        });
        let baseline_passed = vec![false; plan.suites.len()];
        Self { plan, node_image, entries: entries.collect(), baseline_passed, finished: 0 }
    }

    /// The first attempt that may start now.
    pub fn take(&mut self) -> Option<QueuedAttempt<'a>> {
        let mut open = self.entries.iter_mut().enumerate().skip(self.finished);
        let (entry, chosen) = open.find(|(_, chosen)| {
            chosen.started < chosen.wanted
                && (chosen.planned.scenario.name == BASELINE || self.baseline_passed[chosen.suite])
        })?;
        chosen.started += 1;
        Some(QueuedAttempt { suite: chosen.suite, planned: chosen.planned, index: chosen.started - 1, entry })
    }

    /// The first suite with attempts that wait for its baseline, and how many it has.
    pub fn waiting(&self) -> Option<(usize, usize)> {
        let mut open = self.entries[self.finished..].iter().filter(|entry| entry.started < entry.wanted).peekable();
        let suite = open.peek()?.suite;
        Some((suite, open.take_while(|entry| entry.suite == suite).map(|entry| entry.wanted - entry.started).sum()))
    }

    /// The attempts that have not started.
    pub fn left(&self) -> WorkLeft {
        let mut left = WorkLeft::default();
        for entry in &self.entries[self.finished..] {
            let attempts = entry.wanted.saturating_sub(entry.started);
            left.attempts += attempts;
            left.seconds += attempts as f64 * least_seconds(&self.plan.suites[entry.suite].suite);
        }
        left
    }

    /// `hopeless` says that the scenario's later attempts would end the same way. Any that were made are left out.
    pub fn record(&mut self, turn: QueuedAttempt, attempt: AttemptResult, hopeless: bool, results: &mut Results) {
        let place =
            self.finished + self.entries[self.finished..turn.entry].iter().filter(|entry| entry.ended > 0).count();
        if self.entries[turn.entry].ended == 0 {
            results.scenarios.insert(place, self.without_attempts(turn.entry, results.seed));
        }
        let (entry, result) = (&mut self.entries[turn.entry], &mut results.scenarios[place]);
        let (suite, scenario) = (&self.plan.suites[entry.suite].suite, &entry.planned.scenario);
        entry.ended += 1;
        if hopeless {
            entry.wanted = entry.wanted.min(turn.index + 1);
        }
        self.baseline_passed[entry.suite] |= scenario.name == BASELINE && attempt.verdict == Verdict::Passed;

        let attempts = &mut result.attempts;
        attempts.insert(attempts.partition_point(|earlier| earlier.number < attempt.number), attempt);
        attempts
            .truncate(attempts.partition_point(|attempt| attempt.number <= entry.planned.attempts[entry.wanted - 1]));
        // One timeline tells the story of all the failures that share its fingerprint.
        let mut fingerprints = HashSet::new();
        for attempt in attempts.iter_mut() {
            if attempt.diagnosis.as_ref().is_some_and(|diagnosis| !fingerprints.insert(&diagnosis.fingerprint)) {
                attempt.timeline = Vec::new();
            }
        }
        let failed = attempts.iter().find(|attempt| attempt.verdict != Verdict::Passed);
        result.rerun =
            rerun(suite, scenario, results.seed, failed.map_or(1, |attempt| attempt.number), self.node_image);
        result.unfinished = true;
        result.settle(self.plan.shard.is_none_or(|shard| shard.count == 1));
    }

    /// The place in `results` of the next scenario to have its verdict, if all before it have theirs.
    pub fn finish_next(&mut self, results: &mut Results) -> Option<usize> {
        let (place, entry) = (self.finished, self.entries.get(self.finished)?);
        let is_pointless = entry.planned.scenario.name != BASELINE && !self.baseline_passed[entry.suite];
        if entry.wanted == 0 || is_pointless {
            let why = match entry.wanted {
                0 => "its attempts fall to other shards",
                _ => "no attempt of the baseline passed, so it could tell nothing",
            };
            let skipped = ScenarioResult { message: why.into(), ..self.without_attempts(place, results.seed) };
            results.scenarios.insert(place, skipped);
        } else if entry.started >= entry.wanted && entry.ended == entry.started {
            results.scenarios[place].unfinished = false;
            results.scenarios[place].settle(self.plan.shard.is_none_or(|shard| shard.count == 1));
        } else {
            return None;
        }
        self.finished += 1;
        Some(place)
    }

    fn without_attempts(&self, entry: usize, seed: u64) -> ScenarioResult {
        let entry = &self.entries[entry];
        let (suite, scenario): (&Suite, _) = (&self.plan.suites[entry.suite].suite, &entry.planned.scenario);
        ScenarioResult {
            known_failure: scenario.known_failure.map(Into::into),
            skip_if_not_hit: scenario.skip_if_not_hit,
            file: suite.file.to_string_lossy().into_owned(),
            line: scenario.line,
            rerun: rerun(suite, scenario, seed, 1, self.node_image),
            ..ScenarioResult::new(&suite.name, &scenario.name)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::class::Class;
    use crate::plan::Selection;
    use crate::results::made_up;

    /// The results when `jobs` attempts run at once, and the seed says which of them ends next.
    fn run(jobs: usize, seed: u64) -> Vec<ScenarioResult> {
        let scenarios = "[{name: flaky, repeat: 5, faults: [{type: kill-pod}]}, {name: hopeless, repeat: 4}]";
        let suite = |name| {
            let text = format!("{{version: 1, name: {name}, steps: [{{name: i, run: x}}], scenarios: {scenarios}}}");
            crate::suite::parse(&text, "s.yaml".as_ref(), &Default::default()).unwrap().remove(0)
        };
        let plan = Plan::new(["sound", "broken", "last"].map(suite).into(), &Selection::default()).unwrap();
        let (mut queue, mut results) = (Queue::new(&plan, None), made_up::results("amd64", Vec::new()));
        let (mut running, mut rng, mut finished) = (Vec::new(), fastrand::Rng::with_seed(seed), Vec::new());
        loop {
            running.extend(std::iter::from_fn(|| queue.take()).take(jobs - running.len()));
            if running.is_empty() {
                assert_eq!(finished, Vec::from_iter(0..9));
                return results.scenarios;
            }
            let turn = running.swap_remove(rng.usize(..running.len()));
            let (name, number) = (turn.planned.scenario.name.as_str(), turn.planned.attempts[turn.index]);
            let hopeless = name == "hopeless" && number >= 2;
            let result = match turn.suite == 1 || hopeless || (name == "flaky" && number % 2 == 0) {
                true => made_up::failure(Class::CrashLoop),
                false => made_up::attempt(Verdict::Passed),
            };
            queue.record(turn, AttemptResult { number, ..result }, hopeless, &mut results);
            finished.extend(std::iter::from_fn(|| queue.finish_next(&mut results)));
        }
    }

    #[test]
    fn the_work_left_counts_each_step_and_each_time_that_health_must_hold() {
        let steps = "[{name: a, run: x}, {name: b, run: x, healthy: true}, {name: c, run: x}]";
        let text = format!("{{version: 1, name: s, healthy: {{stable_for: 4s}}, steps: {steps}}}");
        let suites = crate::suite::parse(&text, "s.yaml".as_ref(), &Default::default()).unwrap();
        let plan = Plan::new(suites, &Selection { repeat: Some(3), ..Selection::default() }).unwrap();
        let mut queue = Queue::new(&plan, None);
        queue.take().unwrap();
        assert_eq!((queue.left().attempts, queue.left().seconds), (2, 22.0));
    }

    #[test]
    fn the_results_do_not_depend_on_how_many_attempts_run_at_once() {
        let alone = run(1, 0);
        let counts: Vec<_> = alone.iter().map(|scenario| scenario.attempts.len()).collect();
        assert_eq!(counts, [1, 5, 2, 1, 0, 0, 1, 5, 2]);
        for seed in 0..50 {
            assert_eq!(run(2 + seed as usize % 5, seed), alone, "seed {seed}");
        }
    }
}
