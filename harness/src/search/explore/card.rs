//! The tolerance card: as text, JSON, JUnit and an exit code.

use std::path::{Path, PathBuf};

use anyhow::Result;
use console::{Alignment, Style, measure_text_width, pad_str};
use serde::Serialize;

use super::lead::Status;
use super::row::Row;
use super::{Exploration, page};
use crate::report::{junit, replace, text};
use crate::search::bench::baseline_exit;
use unkind_core::results::{AttemptResult, Exit, Leg, ResultClass, Results, Verdict};
use unkind_core::span;
use unkind_core::suite::BASELINE;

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
                let why = format!("{}: {}", failed.class(), failed.summary());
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
        let class = baseline.map_or(&ResultClass::Harness, AttemptResult::class).as_str();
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
