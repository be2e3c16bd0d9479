//! The tolerance card: as text, JSON, JUnit and an exit code.

use std::path::{Path, PathBuf};

use anyhow::Result;
use console::{Alignment, Style, measure_text_width, pad_str};
use serde::Serialize;

use super::lead::{Lead, Status};
use super::probe::Odds;
use super::{Exploration, page};
use crate::cli::Exit;
use crate::report::{junit, replace, text};
use crate::results::{AttemptResult, FAULT_NOT_HIT, Leg, Recovery, Results, Verdict};
use crate::search::axis::{Key, Unit};
use crate::search::bench::{Tried, baseline_exit};
use crate::search::bracket::{Bracket, Effect, Outcome};
use crate::span;
use crate::suite::{BASELINE, FaultKind, yaml_text};

#[derive(Serialize)]
pub struct Card {
    version: u32,
    pub(super) suite: String,
    pub(super) leg: Leg,
    pub(super) seed: u64,
    budget: f64,
    seconds: f64,
    pub(super) findings: usize,
    pub(super) summary: String,
    pub(super) probes: Vec<Row>,
    pub(super) not_needed: Vec<&'static str>,
    pub(super) notes: Vec<String>,
    baseline: Option<AttemptResult>,
    #[serde(skip)]
    pub exit: Exit,
    #[serde(skip)]
    started: Option<jiff::Timestamp>,
    #[serde(skip)]
    out: PathBuf,
    /// There is no suite yet to paste a scenario into.
    #[serde(skip)]
    is_drafted: bool,
}

#[derive(Serialize)]
pub(super) struct Row {
    pub name: String,
    pub title: String,
    fault: &'static str,
    pub status: Status,
    pub summary: String,
    pub class: Option<String>,
    recovery: Option<Recovery>,
    key: Option<Key>,
    unit: Option<Unit>,
    /// The size that real clusters reach.
    severity: Option<f64>,
    survives: Option<f64>,
    breaks: Option<f64>,
    /// For a finding: an item of `scenarios`.
    pub scenario: Option<String>,
    pub attempts: Vec<Tried>,
    #[serde(skip)]
    pub witness: Option<AttemptResult>,
    #[serde(skip)]
    pub bracket: Option<Bracket>,
}

impl Card {
    pub fn of(exploration: Exploration, results: &Results, out: &Path, is_drafted: bool) -> Self {
        let Exploration {
            name, suite, has_grown, budget, began, baseline, leads, idle, mut notes, is_finished, ..
        } = exploration;
        let mut probes: Vec<_> = leads.into_iter().map(|lead| Row::of(lead, has_grown)).collect();
        probes.sort_by_key(|row| row.status);
        let count = |status| probes.iter().filter(|row| row.status == status).count();
        let (findings, limits) = (count(Status::Finding), count(Status::Limit));
        let judged = findings + limits + count(Status::Survives);
        let tally = format!("{}, {}", text::count(findings, "finding"), text::count(limits, "honest limit"));
        let (exit, summary) = match &baseline {
            None if is_finished => (Exit::NoVerdict, "the budget ended before the baseline did: raise --budget".into()),
            None => (Exit::NoVerdict, "interrupted during the baseline".into()),
            Some(failed) if failed.verdict != Verdict::Passed => {
                let evidence = failed.evidence.iter().map(|folder| out.join(folder));
                notes.extend(failed.diagnosis.iter().map(|diagnosis| format!("fix: {}", diagnosis.advice)));
                notes.extend(evidence.map(|folder| format!("evidence: {}", folder.display())));
                let why = format!("{}: {}", failed.class_name(), failed.summary());
                (baseline_exit(&suite, failed), format!("the baseline did not pass: {why}"))
            }
            _ if findings > 0 => (Exit::Failed, tally),
            _ if judged == 0 => (Exit::NoVerdict, "no fault was put to the test".into()),
            _ if count(Status::Error) > 0 => {
                (Exit::NoVerdict, format!("{tally}, {}", text::count(count(Status::Error), "error")))
            }
            _ if judged < probes.len() => (Exit::Ok, format!("{tally}, {} untested", probes.len() - judged)),
            _ => (Exit::Ok, tally),
        };
        Self {
            version: crate::search::VERSION,
            suite: name,
            leg: results.leg.clone(),
            seed: results.seed,
            budget: budget.as_secs_f64(),
            seconds: began.elapsed().as_millis() as f64 / 1e3,
            findings,
            summary,
            probes,
            not_needed: idle,
            notes,
            baseline,
            exit,
            started: results.started,
            out: out.into(),
            is_drafted,
        }
    }

    /// `3m12s of 15m`
    pub(super) fn time(&self) -> String {
        format!("{} of {}", span::seconds(self.seconds), span::seconds(self.budget))
    }

    pub fn text(&self) -> String {
        let mut lines = vec![text::line(&format!("Tolerance of {} on {}", self.suite, self.leg.name)), String::new()];
        lines.extend(self.table());
        for row in self.probes.iter().filter(|row| row.status == Status::Finding) {
            lines.extend([String::new(), text::plain(&row.account(&self.out))]);
        }
        lines.push(String::new());
        if !self.not_needed.is_empty() {
            lines.push(format!("Not needed: {}.", self.not_needed.join("; ")));
        }
        lines.extend(self.notes.iter().map(|note| text::line(&format!("Note: {note}"))));
        if self.is_drafted && self.findings > 0 {
            lines.push("`unkind init` writes the suite that these scenarios go into.".into());
        }
        lines.push(text::line(&format!("{} ({}, seed {})", self.summary, self.time(), self.seed)));
        lines.push(text::line(&format!("Report: {}", self.file("report_explore", "html").display())));
        lines.dedup();
        lines.join("\n")
    }

    fn table(&self) -> Vec<String> {
        let cells = |row: &Row| match row.status {
            Status::NotTried => ["not tried".into(), format!("{} ({})", row.title, row.summary), String::new()],
            _ => [row.title.clone(), row.summary.clone(), row.class.clone().unwrap_or_default()],
        };
        let cells: Vec<_> = self.probes.iter().map(|row| cells(row).map(|cell| text::line(&cell))).collect();
        // A long excuse has no class after it, and need not push the others' aside.
        let aligned = |column: usize| cells.iter().filter(move |row| column == 0 || !row[2].is_empty());
        let widths = [0, 1, 2].map(|column| aligned(column).map(|row| measure_text_width(&row[column])).max());
        let line = |(row, cells): (&Row, &[String; 3])| {
            let padded =
                cells.iter().zip(widths).map(|(it, width)| pad_str(it, width.unwrap_or(0), Alignment::Left, None));
            let line = format!("{}   {}", padded.collect::<Vec<_>>().join("   "), row.healing());
            let style = match row.status {
                Status::Finding => Style::new().red(),
                Status::Survives => Style::new().green(),
                Status::Limit => Style::new().cyan(),
                _ => Style::new().dim(),
            };
            style.apply_to(line.trim_end()).to_string()
        };
        self.probes.iter().zip(&cells).map(line).collect()
    }

    fn file(&self, stem: &str, extension: &str) -> PathBuf {
        self.out.join(format!("{stem}_{}.{extension}", self.leg.label(None)))
    }

    pub fn write(&self) -> Result<()> {
        replace(&self.file("explore", "json"), &serde_json::to_vec_pretty(self)?)?;
        let cases = [self.baseline_case()].into_iter().chain(self.probes.iter().map(Row::case)).collect();
        let (name, seeds) = (junit::suite_name(&format!("{} explore", self.suite), &self.leg), vec![self.seed]);
        let suite = junit::Suite { name, seeds, started: self.started, cases };
        replace(&self.file("junit_explore", "xml"), &junit::document(&[suite])?)?;
        replace(&self.file("report_explore", "html"), page::render(self)?.as_bytes())
    }

    fn baseline_case(&self) -> junit::Case {
        let baseline = self.baseline.as_ref();
        let class = baseline.map_or("harness", AttemptResult::class_name);
        let verdict = baseline.map_or(Verdict::Error, |baseline| baseline.verdict);
        let message = if verdict == Verdict::Passed { String::new() } else { format!("{class}: {}", self.summary) };
        junit::Case {
            name: BASELINE.into(),
            seconds: baseline.map_or(0.0, |baseline| baseline.seconds),
            verdict,
            class: class.into(),
            body: message.clone(),
            message,
            output: baseline.and_then(|baseline| baseline.output.clone()).unwrap_or_default(),
        }
    }
}

impl Row {
    pub fn of(lead: Lead, has_grown: bool) -> Self {
        let (status, bracket) = (lead.status(), lead.scale.as_ref().map(|(_, bracket)| bracket.clone()));
        let last = lead.attempts.last().map(|tried| &tried.result);
        Self {
            fault: lead.probe.fault.kind.name(),
            status,
            summary: summary(&lead),
            class: lead.witness().or(last.filter(|_| status == Status::Error)).and_then(|it| it.class.clone()),
            recovery: lead.recovery(),
            key: lead.key(),
            unit: lead.key().map(Key::unit),
            severity: bracket.as_ref().map(|bracket| bracket.harsh),
            survives: bracket.as_ref().and_then(Bracket::survives),
            breaks: bracket.as_ref().and_then(Bracket::breaks),
            scenario: (status == Status::Finding).then(|| scenario(&lead, has_grown)),
            witness: lead.witness().cloned(),
            bracket,
            name: lead.probe.name,
            title: lead.probe.title,
            attempts: lead.attempts,
        }
    }

    pub fn healing(&self) -> &'static str {
        self.recovery.map_or("", |recovery| match recovery {
            Recovery::ByItself => "heals by itself",
            Recovery::OnRetry => "heals on retry",
            Recovery::Never => "NEVER recovers",
        })
    }

    /// What broke, what to do about it, and the scenario that shows it. Evidence paths start at `out`.
    fn account(&self, out: &Path) -> String {
        let Some(witness) = &self.witness else { return String::new() };
        let mut lines = vec![format!("{}: {}", self.title, witness.summary())];
        lines.extend(witness.diagnosis.iter().map(|diagnosis| format!("  Fix:      {}", diagnosis.advice)));
        lines.extend(witness.evidence.iter().map(|folder| format!("  Evidence: {}", out.join(folder).display())));
        lines.extend(self.scenario.iter().map(|scenario| format!("  Scenario:\n{scenario}")));
        lines.join("\n")
    }

    fn case(&self) -> junit::Case {
        let (verdict, class) = match self.status {
            Status::Finding => (Verdict::Failed, self.class.as_deref().unwrap_or_default()),
            Status::Error => (Verdict::Error, self.class.as_deref().unwrap_or_default()),
            Status::Survives => (Verdict::Passed, "passed"),
            Status::Limit => (Verdict::Skipped, "honest-limit"),
            Status::NotHit => (Verdict::Skipped, FAULT_NOT_HIT),
            Status::NotTried => (Verdict::Skipped, "not-tried"),
        };
        let message = format!("{class}: {}: {}", self.title, self.summary);
        junit::Case {
            name: self.name.clone(),
            seconds: self.attempts.iter().map(|tried| tried.result.seconds).sum(),
            verdict,
            class: class.into(),
            body: format!("{message}\n{}\n{}", self.healing(), self.account(Path::new(""))).trim_end().into(),
            message,
            output: self.witness.as_ref().and_then(|witness| witness.output.clone()).unwrap_or_default(),
        }
    }
}

/// `60s`, `200s`, `0.25 CPUs`
pub(super) fn size(unit: Unit, value: f64) -> String {
    if unit == Unit::Cpus { format!("{value} CPUs") } else { format!("{value}s") }
}

fn summary(lead: &Lead) -> String {
    let (kind, bracket) = (&lead.probe.fault.kind, lead.scale.as_ref().map(|(_, bracket)| bracket));
    let sized = |value: fn(&Bracket) -> Option<f64>| bracket.and_then(|it| Some(size(it.unit, value(it)?)));
    let when = if *kind == FaultKind::SameNode { "when both pods share a node" } else { "when it is taken" };
    let breaks = sized(Bracket::breaks).map_or(format!("breaks {when}"), |value| format!("breaks at {value}"));
    match lead.status() {
        Status::NotTried => lead.stopped.clone().unwrap_or("interrupted".into()),
        Status::NotHit | Status::Error => lead.attempts.last().map(Tried::told).unwrap_or_default(),
        Status::Survives => format!("survives {}", sized(Bracket::survives).unwrap_or(when.into())),
        Status::Limit => format!("limit: {}", lead.limit.as_ref().map_or("", |limit| &limit.reason)),
        Status::Finding => {
            let repeated = lead.attempts.iter().skip(lead.flaw.unwrap_or(0)).all(|it| it.effect != Effect::Survived);
            let found = match bracket.map(Bracket::outcome) {
                None if !repeated => format!("{breaks}, though not every time"),
                Some(Outcome::EverythingBreaks) if lead.key() == Some(Key::For) => {
                    "breaks at the first failed request".into()
                }
                Some(Outcome::Noisy | Outcome::NotMonotonic) => format!("{breaks}, though not every time"),
                Some(Outcome::Inconclusive) => format!("{breaks} or sooner"),
                _ => breaks,
            };
            match (kind, sized(|bracket| Some(bracket.harsh))) {
                (FaultKind::SlowLoadBalancer(_), Some(real)) => format!("{found}; real ones take up to {real}"),
                _ => found,
            }
        }
    }
}

fn scenario(lead: &Lead, has_grown: bool) -> String {
    let mut fault = lead.probe.fault.clone();
    // These are the defaults, and their names would tie the scenario to one kind config.
    match &mut fault.kind {
        FaultKind::HeldPort(held) => held.nodes.clear(),
        FaultKind::SlowNode(slow) => slow.nodes.clear(),
        _ => {}
    }
    let needs = match lead.probe.odds {
        _ if has_grown => "  # needs a kind config with two workers",
        Odds::Elsewhere => "  # needs a kind config with a worker",
        _ => "",
    };
    format!("  - name: {}{needs}\n    faults:\n      - {fault}", yaml_text(&lead.probe.name))
}
