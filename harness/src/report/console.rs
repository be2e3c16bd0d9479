//! A run on the terminal: results on standard output, progress on standard error.

use std::path::{Path, PathBuf};

use console::style;
use parking_lot::Mutex;

use super::progress::{Progress, Verbosity};
use super::{Event, Format, Report};
use super::{account, findings, output, table, text};
use unkind_core::results::{Impact, ResultClass, Results, ScenarioResult, SearchBody, Verdict};
use unkind_core::span;
use unkind_core::suite::BASELINE;

/// Of a flaw's row, as the whole has been told above the table.
const RESULT_WIDTH: usize = 90;

pub struct Console {
    progress: Mutex<Progress>,
    format: Format,
    out: PathBuf,
}

impl Console {
    pub fn new(verbosity: Verbosity, format: Format, out: &Path) -> Self {
        Self { progress: Mutex::new(Progress::new(verbosity)), format, out: out.into() }
    }

    /// Takes the progress away, and prints nothing.
    pub(super) fn clear(&self, results: &Results) {
        self.progress.lock().on(Event::RunFinished(results));
    }
}

impl Report for Console {
    fn on(&self, event: Event<'_>) {
        let mut progress = self.progress.lock();
        progress.on(event);
        match event {
            Event::RunFinished(results) if self.format == Format::Json => drop(output::json(&results.search)),
            _ if self.format == Format::Json => {}
            Event::ScenarioFinished { scenario, results } if is_told_by_its_row(scenario, results) => {}
            Event::ScenarioFinished { scenario, .. } => progress.print_result(&outcome(scenario, &self.out)),
            Event::RunFinished(results) => progress.print_result(&closing(results, &self.out)),
            _ => {}
        }
    }
}

/// An exploration has dozens of probes, and its flaws must not scroll away.
fn is_told_by_its_row(scenario: &ScenarioResult, results: &Results) -> bool {
    let explores = results.search.as_ref().is_some_and(|search| matches!(search.body, SearchBody::Explore(_)));
    let has_cure = scenario.tolerance.as_ref().is_some_and(|tolerance| tolerance.cure.is_some());
    let is_sound = matches!(scenario.verdict, Verdict::Passed | Verdict::Skipped) && !has_cure;
    explores && is_sound && scenario.name != BASELINE
}

fn impact(scenario: &ScenarioResult) -> Option<Impact> {
    scenario.tolerance.as_ref()?.impact
}

pub(super) fn outcome(scenario: &ScenarioResult, out: &Path) -> String {
    let word = match scenario.verdict {
        Verdict::Passed if impact(scenario).is_some() => "MINOR",
        Verdict::Passed => "PASS",
        Verdict::Failed => "FAIL",
        Verdict::Flaky => "FLAKY",
        Verdict::Error => "ERROR",
        Verdict::KnownFailure => "KNOWN FAILURE",
        Verdict::Inconclusive => "INCONCLUSIVE",
        Verdict::Skipped => "SKIP",
    };
    let word = table::colour(scenario.verdict).bold().apply_to(word);
    let head = format!("{word} {}    {}", style(account::title(scenario)).bold(), account::headline(scenario));
    let loud = style(account::NEVER).red().bold().reverse().to_string();
    let body = account::body(scenario, out).replace(account::NEVER, &loud);
    format!("{}\n{body}", head.trim_end()).trim_end().into()
}

pub(super) fn closing(results: &Results, out: &Path) -> String {
    let mut parts = Vec::new();
    if results.search.is_some() {
        let headings = ["SCENARIO", "VERDICT", "CLASS", "RESULT"];
        // The coverage names those that were not tried.
        let is_listed =
            |scenario: &&ScenarioResult| scenario.name == BASELINE || scenario.class != Some(ResultClass::NotTried);
        let rows = results.scenarios.iter().filter(is_listed).map(search_row).collect();
        parts.push(format!("\n{}{}\n", findings::exploration(results), table::columns(headings, rows)));
    } else if !results.scenarios.is_empty() {
        let headings = ["SUITE", "SCENARIO", "VERDICT", "CLASS", "FAILED", "HITS", "TIME"];
        parts.push(format!("\n{}\n", table::columns(headings, results.scenarios.iter().map(row).collect())));
    }
    let warnings = super::warnings::lines(results.scenarios.iter());
    if !warnings.is_empty() {
        parts.push(format!("{}\n  {}\n", style("Warnings").yellow().bold(), warnings.join("\n  ")));
    }
    let tally = match results.search.as_deref().map(|search| (&search.head.summary, &search.body)) {
        Some((summary, SearchBody::Explore(explore))) => {
            text::line(&format!("{summary} ({} of {})", span::seconds(explore.seconds), span::seconds(explore.budget)))
        }
        _ => table::tally(results.scenarios.iter()),
    };
    let cut_short = if results.unfinished { " The run did not finish." } else { "" };
    parts.push(format!("{tally} on {}, seed {}.{cut_short}", results.leg.label(results.shard), results.seed));
    parts.push(text::line(&format!("Report: {}", out.join(format!("report_{}.html", results.label())).display())));
    parts.join("\n")
}

fn row(scenario: &ScenarioResult) -> [String; 7] {
    let (rate, hits) = (scenario.rate(), scenario.hits());
    [
        text::line(&scenario.suite),
        text::line(&scenario.name),
        table::verdict(scenario),
        table::class(scenario),
        if rate.of == 0 { String::new() } else { format!("{}/{}", rate.failed, rate.of) },
        hits.iter().map(|fault| fault.hits.to_string()).collect::<Vec<_>>().join("+"),
        if scenario.attempts.is_empty() { String::new() } else { span::seconds(scenario.seconds()) },
    ]
}

fn search_row(scenario: &ScenarioResult) -> [String; 4] {
    let (is_spelt_out, result) = (impact(scenario).is_some(), text::line(&scenario.message));
    let result = if is_spelt_out { console::truncate_str(&result, RESULT_WIDTH, "…").into_owned() } else { result };
    let is_minor = impact(scenario) == Some(Impact::Minor);
    let verdict = if is_minor { style("~ minor").yellow().to_string() } else { table::verdict(scenario) };
    [text::line(&scenario.name), verdict, table::class(scenario), result]
}
