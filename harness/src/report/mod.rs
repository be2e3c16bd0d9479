//! Results as people and dashboards read them. Each output of a run is one consumer of its events.

mod account;
mod console;
mod event;
pub mod evidence;
mod files;
mod findings;
mod github;
pub mod html;
pub mod junit;
pub mod load;
mod markdown;
pub mod output;
mod progress;
pub mod summary;
mod table;
pub mod text;
mod warnings;

use std::path::Path;

pub use console::Console;
pub use event::{Event, Report};
pub use files::{Files, replace, write_merged};
pub use github::GitHub;
pub use progress::{Progress, Verbosity};

/// Every output of `unkind run`.
pub struct Reports {
    files: Files,
    github: Option<GitHub>,
    console: Console,
}

pub fn all(out: &Path, verbosity: Verbosity) -> Reports {
    let github = GitHub::from_env().map(|github| github.with_out(out));
    Reports { files: Files::new(out), github, console: Console::new(verbosity, out) }
}

impl Reports {
    /// Why the files are not up to date, if they are not.
    pub fn error(&self) -> Option<anyhow::Error> {
        self.files.error()
    }
}

impl Report for Reports {
    fn on(&self, event: Event<'_>) {
        // Files come first, since a cancelled job has seconds left and a terminal can block. GitHub comes before
        // the console, so that a scenario's log group holds its progress and not its result.
        self.files.on(event);
        if let Some(github) = &self.github {
            github.on(event);
        }
        self.console.on(event);
    }
}

#[cfg(test)]
mod tests;
