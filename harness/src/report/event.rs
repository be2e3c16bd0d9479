//! What a run tells its reports as it goes.

use std::path::Path;

use unkind_core::explore::Headway;
use unkind_core::results::{AttemptResult, Results, ScenarioResult};

#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    RunStarted {
        seed: u64,
        attempts: u64,
    },
    /// What is being done to a cluster: "creating the cluster", "resetting".
    Cluster(&'a str),
    /// Something that the user should read, such as why the cluster is recreated.
    Notice(&'a str),
    ScenarioStarted {
        suite: &'a str,
        scenario: &'a str,
        attempts: u32,
    },
    AttemptStarted {
        number: u32,
    },
    /// A step of `setup`, `steps` or `teardown`, or its retry.
    StepStarted(&'a str),
    /// A line of the step's output, with secrets masked. It is the user's text.
    StepOutput(&'a str),
    StepFinished {
        name: &'a str,
        seconds: f64,
        ok: bool,
    },
    /// What a step, the health check or recovery is now waiting for.
    Waiting(&'a str),
    AttemptFinished(&'a AttemptResult),
    /// The results have gained an attempt, and more will follow before the scenario, or the search, has its verdict.
    AttemptRecorded(&'a Results),
    /// The same for one of several targets, whose files go to `out`.
    TargetRecorded {
        out: &'a Path,
        results: &'a Results,
    },
    /// `results` holds all so far. Also sent for a scenario that was interrupted.
    ScenarioFinished {
        scenario: &'a ScenarioResult,
        results: &'a Results,
    },
    /// An attempt or a cheap probe of `explore` has ended, with a line on each probe that it settled.
    Explored {
        lines: &'a [String],
        headway: Option<Headway>,
    },
    /// With `--jobs`, what one of several jobs is doing. They are numbered from 1.
    OfJob(usize, &'a Event<'a>),
    /// Also sent after an interruption, with `unfinished` set.
    RunFinished(&'a Results),
}

/// A consumer of a run's events.
pub trait Report: Send + Sync {
    fn on(&self, event: Event<'_>);
}
