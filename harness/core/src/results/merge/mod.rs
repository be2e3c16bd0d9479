//! Many legs, shards and runs as one set of results, and what shows only across them.

mod changes;
mod gaps;
mod groups;
mod skew;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

pub use changes::{VerdictChange, VerdictChanges};
pub use gaps::{Gap, GapKind};
pub use groups::FailureGroup;
pub use skew::Skew;

use super::{Exit, Leg, Results, ScenarioResult, Verdict};

/// What every report but a run's own JSON is written from. Evidence paths start at the working folder.
#[derive(Debug, Default)]
pub struct Merged {
    pub legs: Vec<MergedLeg>,
    pub gaps: Vec<Gap>,
    /// Against `--compare`.
    pub changes: Option<VerdictChanges>,
}

#[derive(Debug)]
pub struct MergedLeg {
    pub leg: Leg,
    pub seeds: Vec<u64>,
    pub started: Option<jiff::Timestamp>,
    pub scenarios: Vec<ScenarioResult>,
}

/// One scenario on every leg.
pub struct Row<'a> {
    pub suite: &'a str,
    pub name: &'a str,
    /// In the order of the legs.
    pub cells: Vec<Option<&'a ScenarioResult>>,
}

impl Merged {
    /// One run as it stands, with its own verdicts. `folder` holds its results file.
    pub fn of(results: &Results, folder: &Path) -> Self {
        let mut run = results.clone();
        locate_evidence(&mut run, folder);
        let gaps = gaps::unfinished(&run).into_iter().collect();
        let leg = MergedLeg { leg: run.leg, seeds: vec![run.seed], started: run.started, scenarios: run.scenarios };
        Self { legs: vec![leg], gaps, changes: None }
    }

    /// Pools the attempts of each scenario on each leg, and settles it anew.
    pub fn new(runs: Vec<Results>, mut gaps: Vec<Gap>, expected: &[String]) -> Self {
        gaps.extend(gaps::missing_legs(&runs, expected));
        let mut legs = Vec::new();
        for mut runs in by_leg(runs) {
            // The report must not depend on where the files lay.
            runs.sort_by(|a, b| (a.shard, a.started, &a.run_id).cmp(&(b.shard, b.started, &b.run_id)));
            let (whole, missing) = gaps::shards(&runs);
            gaps.extend(missing);
            gaps.extend(runs.iter().filter_map(gaps::unfinished));
            legs.push(pool(runs, whole));
        }
        Self { legs, gaps, changes: None }
    }

    pub fn scenarios(&self) -> impl Iterator<Item = &ScenarioResult> + Clone {
        self.legs.iter().flat_map(|leg| &leg.scenarios)
    }

    pub fn cells(&self) -> impl Iterator<Item = (&Leg, &ScenarioResult)> {
        self.legs.iter().flat_map(|leg| leg.scenarios.iter().map(|scenario| (&leg.leg, scenario)))
    }

    /// The matrix, with each suite's scenarios together.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut rows: Vec<Row> = Vec::new();
        let (mut places, mut suites) = (HashMap::new(), HashMap::new());
        for (column, leg) in self.legs.iter().enumerate() {
            for scenario in &leg.scenarios {
                let (suite, name) = (scenario.suite.as_str(), scenario.name.as_str());
                suites.entry(suite).or_insert(rows.len());
                let place = *places.entry((suite, name)).or_insert_with(|| {
                    rows.push(Row { suite, name, cells: vec![None; self.legs.len()] });
                    rows.len() - 1
                });
                rows[place].cells[column] = Some(scenario);
            }
        }
        rows.sort_by_key(|row| suites[row.suite]);
        rows
    }

    pub fn seeds(&self) -> Vec<u64> {
        distinct(self.legs.iter().flat_map(|leg| leg.seeds.iter().copied()))
    }

    pub fn exit(&self) -> Exit {
        let verdicts = self.scenarios().map(|scenario| scenario.verdict.exit());
        Exit::worst(verdicts.chain(self.gaps.iter().map(|_| Exit::NoVerdict)))
    }

    /// The same, where only what newly fails counts as a failure.
    pub fn exit_for_new(&self) -> Exit {
        let others = self.scenarios().map(|scenario| scenario.verdict.exit()).filter(|exit| *exit != Exit::Failed);
        let new = self.changes.iter().flat_map(|changes| &changes.newly_failing).map(|_| Exit::Failed);
        Exit::worst(others.chain(new).chain(self.gaps.iter().map(|_| Exit::NoVerdict)))
    }
}

fn distinct<T: Ord>(values: impl Iterator<Item = T>) -> Vec<T> {
    values.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Runs of one name are one leg, unless `--leg` gave that name to different kinds of cluster.
fn by_leg(runs: Vec<Results>) -> impl Iterator<Item = Vec<Results>> {
    let mut named: BTreeMap<String, Vec<Results>> = BTreeMap::new();
    for run in runs {
        named.entry(run.leg.name.clone()).or_default().push(run);
    }
    let mut legs: BTreeMap<String, Vec<Results>> = BTreeMap::new();
    for runs in named.into_values() {
        let mixed = distinct(runs.iter().map(|run| &run.leg.arch)).len() > 1
            || distinct(runs.iter().filter_map(|run| run.leg.minor())).len() > 1;
        for mut run in runs {
            if mixed {
                let own = Leg::new(&run.leg.arch, Some(&run.leg.kubernetes), None);
                run.leg.name = format!("{}-{}", run.leg.name, own.name);
            }
            legs.entry(run.leg.name.clone()).or_default().push(run);
        }
    }
    legs.into_values()
}

fn pool(runs: Vec<Results>, whole: bool) -> MergedLeg {
    let mut pooled = MergedLeg {
        leg: runs.iter().find(|run| run.leg.minor().is_some()).unwrap_or(&runs[0]).leg.clone(),
        seeds: distinct(runs.iter().map(|run| run.seed)),
        started: runs.iter().filter_map(|run| run.started).min(),
        scenarios: Vec::new(),
    };
    let mut places = HashMap::new();
    for part in runs.into_iter().flat_map(|run| run.scenarios) {
        let place = *places.entry((part.suite.clone(), part.name.clone())).or_insert(pooled.scenarios.len());
        match pooled.scenarios.get_mut(place) {
            Some(scenario) if scenario.tolerance.is_some() || part.tolerance.is_some() => keep_worse(scenario, part),
            Some(scenario) => absorb(scenario, part),
            None => pooled.scenarios.push(part),
        }
    }
    for scenario in pooled.scenarios.iter_mut().filter(|scenario| scenario.tolerance.is_none()) {
        scenario.attempts.sort_by_key(|attempt| attempt.number);
        scenario.settle(whole);
    }
    pooled
}

/// Two searches cannot be pooled. The later stands, unless that would hide a failure.
fn keep_worse(earlier: &mut ScenarioResult, later: ScenarioResult) {
    let exit = later.verdict.exit();
    if Exit::worst([earlier.verdict.exit(), exit]) == exit {
        *earlier = later;
    }
}

fn absorb(scenario: &mut ScenarioResult, mut part: ScenarioResult) {
    // Runs differ in their seeds, and the rerun line worth having is that of a run which failed.
    let failed = |scenario: &ScenarioResult| matches!(scenario.verdict, Verdict::Failed | Verdict::Flaky);
    if failed(&part) && !failed(scenario) {
        (scenario.verdict, scenario.class, scenario.rerun) = (part.verdict, part.class, part.rerun);
    }
    if scenario.message.is_empty() {
        scenario.message = part.message;
    }
    scenario.known_failure = scenario.known_failure.take().or(part.known_failure);
    scenario.skip_if_not_hit |= part.skip_if_not_hit;
    scenario.unfinished |= part.unfinished;
    scenario.attempts.append(&mut part.attempts);
}

#[cfg(test)]
mod tests;

/// Makes the paths of a run's evidence start where `folder`, which holds its file, does.
pub fn locate_evidence(run: &mut Results, folder: &Path) {
    let attempts = run.scenarios.iter_mut().flat_map(|scenario| &mut scenario.attempts);
    for evidence in attempts.filter_map(|attempt| attempt.evidence.as_mut()) {
        *evidence = folder.join(&*evidence).to_string_lossy().into();
    }
}
