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
mod progress;
pub mod summary;
mod table;
pub mod text;
mod warnings;

use std::path::Path;

use unkind_core::results::Results;

pub use console::Console;
pub use event::{Event, Report};
pub use files::{Files, replace, write_merged};
pub use github::GitHub;
pub use progress::Verbosity;

/// Every output of `run`, `bisect` and `explore`.
pub struct Reports {
    files: Files,
    github: Option<GitHub>,
    console: Console,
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
        Self { files: Files::new(out), github, console: Console::new(verbosity, format, out) }
    }

    /// Tells the verdicts that were still open, and ends the reports.
    pub fn finish(&self, results: &Results) -> anyhow::Result<()> {
        self.files.on(Event::RunFinished(results));
        let open = results.scenarios.iter().filter(|scenario| scenario.unfinished || results.search.is_some());
        let verdicts = open.map(|scenario| Event::ScenarioFinished { scenario, results });
        verdicts.chain([Event::RunFinished(results)]).for_each(|event| self.print(event));
        self.files.error().map_or(Ok(()), Err)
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
        // Files come first, since a cancelled job has seconds left and a terminal can block.
        self.files.on(event);
        self.print(event);
    }
}

#[cfg(test)]
mod tests;
