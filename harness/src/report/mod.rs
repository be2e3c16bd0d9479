//! Results as people and dashboards read them. Each output of a run is one consumer of its events.

mod account;
mod console;
pub mod earlier;
mod event;
pub mod evidence;
mod files;
mod findings;
mod github;
mod html;
mod junit;
pub mod load;
mod markdown;
pub mod output;
mod parts;
mod progress;
pub mod summary;
mod table;
pub mod text;
mod warnings;

use std::path::{Path, PathBuf};

use serde_json::json;
use unkind_core::results::{Exit, Results};

use self::parts::ReportParts;

pub use console::Console;
pub use event::{Event, Report};
pub use files::{ReportFiles, replace, write_merged};
pub use github::GitHub;
pub use progress::Verbosity;

/// Every output of `run`, `bisect` and `explore`.
pub struct Reports {
    files: ReportFiles,
    github: Option<GitHub>,
    console: Console,
    parts: ReportParts,
    out: PathBuf,
    format: Format,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

impl Reports {
    pub fn new(out: &Path, verbosity: Verbosity, format: Format) -> Self {
        let github = GitHub::from_env().map(|github| github.for_run(out, format));
        Self {
            files: ReportFiles::new(out),
            github,
            console: Console::new(verbosity, format, out),
            parts: ReportParts::default(),
            out: out.into(),
            format,
        }
    }

    pub fn exit(&self, results: &Results) -> Exit {
        if self.parts.is_empty() { results.exit() } else { self.parts.merged().exit() }
    }

    /// Tells the verdicts that were still open, and ends the reports.
    pub fn finish(&self, results: &Results) -> anyhow::Result<()> {
        if !self.parts.is_empty() {
            return self.finish_parts(results);
        }
        self.files.on(Event::RunFinished(results));
        let open = results.scenarios.iter().filter(|scenario| scenario.unfinished || results.search.is_some());
        let verdicts = open.map(|scenario| Event::ScenarioFinished { scenario, results });
        verdicts.chain([Event::RunFinished(results)]).for_each(|event| self.print(event));
        self.files.error().map_or(Ok(()), Err)
    }

    /// Tells of each target as if it had been the only one, and then of all together.
    fn finish_parts(&self, run: &Results) -> anyhow::Result<()> {
        let (parts, merged) = (self.parts.all(), self.parts.merged());
        let page = self.parts.finish().and(write_merged(&merged, &self.out));
        self.console.clear(run);
        for (out, results) in &parts {
            let alone = Self::new(out, Verbosity::Quiet, self.format);
            results.scenarios.iter().for_each(|scenario| alone.print(Event::ScenarioFinished { scenario, results }));
            alone.github.iter().for_each(|github| github.annotate(Event::RunFinished(results)));
            if self.format == Format::Text {
                output::out(text::line(&format!("Target: {}", out.file_name().unwrap_or_default().display())));
                alone.console.on(Event::RunFinished(results));
            }
        }
        self.github.iter().for_each(|github| github.summarise(&merged));
        match self.format {
            Format::Json => {
                let targets: Vec<_> = parts.iter().map(|(_, results)| &results.search).collect();
                output::json(&json!({"version": run.version, "targets": targets}))?;
            }
            Format::Text => {
                output::out(format_args!("\nIn all: {}", findings::totals(&merged)));
                page.iter().for_each(|page| output::out(text::line(&format!("Report: {}", page.display()))));
            }
        }
        page.map(drop)
    }

    /// GitHub comes before the console, so that a scenario's log group holds its progress and not its result.
    fn print(&self, event: Event<'_>) {
        if let Some(github) = &self.github {
            github.on(event);
        }
        self.console.on(event);
    }
}

impl Report for Reports {
    fn on(&self, event: Event<'_>) {
        if let Event::TargetRecorded { out, results } = event {
            return self.parts.record(out, results);
        }
        // Files come first, since a cancelled job has seconds left and a terminal can block.
        self.files.on(event);
        self.print(event);
    }
}

#[cfg(test)]
mod tests;
