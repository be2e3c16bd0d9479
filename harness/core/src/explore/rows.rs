//! All that an exploration has shown so far, as its result.

use std::collections::BTreeMap;
use std::time::Duration;

use strum::VariantArray;

use super::case::ProbeCase;
use super::planning::{Study, failure};
use super::probe::Packing;
use super::scheduler::{Scheduler, State};
use super::selection::ProbeSelection;
use super::target::Nodes;
use crate::bisect::head;
use crate::chart::suite_text;
use crate::results::{Coverage, ExploreResult, Family, Impact, ProbeResult, Results, Search, SearchBody, Status};
use crate::span;

pub struct ExploredSoFar<'a> {
    pub cases: &'a [ProbeCase],
    pub scheduler: &'a Scheduler,
    pub selection: &'a ProbeSelection,
}

/// A row, and whether time is all that it lacks.
struct ProbeRow {
    result: ProbeResult,
    is_waiting: bool,
}

impl ExploredSoFar<'_> {
    pub fn result(&self, target: usize, study: &Study, run: &Results, spent: Duration) -> Search {
        let mut not_needed = study.not_needed(self.selection);
        let mut rows = self.rows(target, if run.unfinished { "interrupted" } else { "out of budget" }, &mut not_needed);
        rows.extend(
            study
                .cheap_rows
                .iter()
                .chain(&study.platforms.rows)
                .map(|result| ProbeRow { result: result.clone(), is_waiting: false }),
        );
        let coverage: Vec<_> = Family::VARIANTS.iter().filter_map(|family| coverage(*family, &rows)).collect();
        let mut probes: Vec<_> = rows.into_iter().map(|row| row.result).collect();
        let gate = &study.target.gate;
        gate.mark(&mut probes);
        probes.sort_by_key(|probe| (probe.status, probe.known, probe.impact));

        let summary = match &study.baseline {
            None if study.pending.is_some() && run.unfinished => "interrupted during the baseline".into(),
            None if study.pending.is_some() => "the budget ended before the baseline did: raise --budget".into(),
            baseline => baseline.as_ref().and_then(|result| failure(result, "")).unwrap_or_else(|| tally(&probes)),
        };
        let out_of_time: usize = coverage.iter().map(|family| family.out_of_time).sum();
        let budget_needed = (out_of_time > 0 && !run.unfinished).then(|| self.scheduler.budget_needed(spent));
        let mut notes = study.target.notes.clone();
        notes.extend(budget_needed.map(|needed| {
            format!("{out_of_time} not tried for want of time; --budget {} should cover all", span::show(needed))
        }));
        let body = ExploreResult {
            budget: self.scheduler.budget.as_secs_f64(),
            budget_needed: budget_needed.map(|needed| needed.as_secs_f64()),
            seconds: spent.as_millis() as f64 / 1e3,
            findings: probes.iter().filter(|probe| probe.counts()).count(),
            since: gate.since.clone(),
            baseline_known: study.baseline_fingerprint().and_then(|fingerprint| gate.known(&fingerprint)),
            mended: gate.mended(&probes),
            no_longer_found: gate.no_longer_found(&probes),
            installs_nothing: study.baseline.is_none() && study.pending.is_none(),
            coverage,
            probes,
            images: study.platforms.images.clone(),
            not_needed,
            notes,
        };
        Search {
            head: head(run, &study.target.suite, study.baseline.as_ref(), summary),
            body: SearchBody::Explore(body),
        }
    }

    fn rows(&self, target: usize, waiting: &str, not_needed: &mut Vec<String>) -> Vec<ProbeRow> {
        let mut rows = Vec::new();
        let mut shared: BTreeMap<_, Vec<ProbeRow>> = BTreeMap::new();
        for (number, case) in self.cases.iter().enumerate().filter(|(_, case)| case.target == target) {
            let row = self.row(number, case, waiting);
            let status = row.result.status;
            match &case.probe.shared_row {
                Some(name) if case.flaw().is_none() => shared.entry(name).or_default().push(row),
                _ if status == Status::NotHit && case.probe.size.is_none() && case.probe.packing != Packing::Alone => {
                    not_needed.push(format!("{} found nothing to hit", row.result.name));
                }
                _ => rows.push(row),
            }
        }
        for ((name, title), members) in shared {
            match members.iter().all(|row| row.result.status == Status::NotHit) {
                true => not_needed.push(format!("{name} found nothing to hit")),
                false => rows.push(fold(name, title, members, waiting)),
            }
        }
        rows
    }

    fn row(&self, number: usize, case: &ProbeCase, waiting: &str) -> ProbeRow {
        let state = self.scheduler.state(number);
        let untried = match (state, &case.probe.obstacle) {
            (_, Some(obstacle)) => obstacle.clone(),
            (State::Blocked(by), _) => format!("it builds on {}, which did not go through", self.cases[by].probe.name),
            _ => waiting.into(),
        };
        let mut result = case.row(&untried);
        if let Some(first) = self.first_to_show(number, case) {
            let summary = case.flaw().map_or("", |flaw| flaw.summary.trim_end_matches('.'));
            result.summary = format!("as in {}: {summary}", first.probe.name);
            (result.status, result.impact, result.cure, result.suite) =
                (Status::Warning, Some(Impact::Minor), None, None);
        }
        if let Some(fault) = case.probe.fault.as_ref().filter(|_| result.cure.is_some()) {
            let item = suite_text::scenario(&case.probe.name, std::slice::from_ref(fault));
            let needs =
                if case.probe.nodes == Nodes::TwoWorkers { "  # needs a kind config with two workers\n" } else { "\n" };
            result.scenario = Some(format!("  - {}", item.replacen('\n', needs, 1)));
        }
        ProbeRow { result, is_waiting: matches!(state, State::Waiting | State::Underway) && case.sightings.is_empty() }
    }

    /// Another case that has the same flaw, and counts for no less.
    fn first_to_show(&self, number: usize, case: &ProbeCase) -> Option<&ProbeCase> {
        let flaw = case.flaw()?;
        let weight = |number: usize, case: &ProbeCase| {
            (case.status() != Status::Finding, case.flaw().map(|flaw| flaw.impact), !case.is_confirmed(), number)
        };
        let others = self.cases.iter().enumerate().filter(|(_, other)| other.target == case.target);
        let same = others.filter(|(_, other)| other.flaw().is_some_and(|theirs| theirs.covers(flaw)));
        let (first, other) = same.min_by_key(|(number, other)| weight(*number, other))?;
        let counts_for_no_less = other.status() == Status::Finding || case.status() == Status::Warning;
        (first != number && counts_for_no_less).then_some(other)
    }
}

/// One row for many probes that showed no flaw.
fn fold(name: &str, title: &str, members: Vec<ProbeRow>, waiting: &str) -> ProbeRow {
    let with = |status| members.iter().filter(|row| row.result.status == status).count();
    let (tried, is_waiting) = (with(Status::Survives), members.iter().any(|row| row.is_waiting));
    let counted = format!("{tried} of {} tried with no flaw", members.len());
    let (status, summary) = match members.iter().find(|row| row.result.status == Status::Error) {
        Some(row) => (Status::Error, format!("{}: {}", row.result.title, row.result.summary)),
        None if is_waiting => (Status::NotTried, format!("{waiting}, with {counted}")),
        None if tried == 0 => (Status::NotHit, counted),
        None => (Status::Survives, counted),
    };
    let first = &members[0].result;
    let mut result =
        ProbeResult { family: first.family, ..ProbeResult::new(name, title, &first.fault, status, summary) };
    result.attempts = members.into_iter().flat_map(|row| row.result.attempts).collect();
    result.attempts.dedup_by(|one, other| (one.number, one.seconds) == (other.number, other.seconds));
    ProbeRow { result, is_waiting }
}

fn coverage(family: Family, rows: &[ProbeRow]) -> Option<Coverage> {
    let rows: Vec<_> = rows.iter().filter(|row| row.result.family == Some(family)).collect();
    let is_begun =
        |row: &ProbeRow| row.result.status != Status::NotTried || (row.is_waiting && !row.result.attempts.is_empty());
    (!rows.is_empty()).then(|| Coverage {
        family,
        planned: rows.len(),
        tried: rows.iter().filter(|row| is_begun(row)).count(),
        out_of_time: rows.iter().filter(|row| row.is_waiting).count(),
    })
}

/// How many rows are settled, and how many there are.
pub fn count(cases: &[ProbeCase], scheduler: &Scheduler) -> (usize, usize) {
    let mut rows = BTreeMap::new();
    for (number, case) in cases.iter().enumerate() {
        let name = case.probe.shared_row.as_ref().map_or(&case.probe.name, |(name, _)| name);
        *rows.entry((case.target, name)).or_insert(true) &=
            !matches!(scheduler.state(number), State::Waiting | State::Underway);
    }
    (rows.values().filter(|is_settled| **is_settled).count(), rows.len())
}

/// For the progress: `restart: passes`. `None` for one of many that share a row.
pub fn line(case: &ProbeCase) -> Option<String> {
    let row = (case.probe.shared_row.is_none() || case.flaw().is_some())
        .then(|| case.row(case.probe.obstacle.as_deref().unwrap_or_default()))?;
    Some(line_of(&row))
}

pub fn line_of(row: &ProbeResult) -> String {
    let word = match row.status {
        Status::Finding => "finding: ",
        Status::Warning => "minor: ",
        Status::Limit => "limit: ",
        _ => "",
    };
    format!("{}: {word}{}", row.name, row.summary)
}

/// `1 finding, 2 minor, 0 honest limits, 2 untested`
fn tally(probes: &[ProbeResult]) -> String {
    if !probes.iter().any(|probe| probe.status.is_judged()) {
        return "nothing was put to the test".into();
    }
    let count = |status| probes.iter().filter(|probe| probe.status == status && probe.known.is_none()).count();
    let known = probes.iter().filter(|probe| probe.known.is_some()).count();
    let counted = |status, noun: &str| format!("{} {noun}{}", count(status), if count(status) == 1 { "" } else { "s" });
    let untested = count(Status::NotHit) + count(Status::NotTried);
    let parts = [
        Some(counted(Status::Finding, "finding")),
        (known > 0).then(|| format!("{known} accepted or old")),
        (count(Status::Warning) > 0).then(|| format!("{} minor", count(Status::Warning))),
        Some(counted(Status::Limit, "honest limit")),
        (count(Status::Error) > 0).then(|| counted(Status::Error, "error")),
        (untested > 0).then(|| format!("{untested} untested")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
