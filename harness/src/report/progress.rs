//! What a run is doing now: bars on a terminal, and plain lines elsewhere.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::Event;
use super::{output, text};
use unkind_core::explore::Headway;
use unkind_core::results::Verdict;
use unkind_core::span;

/// How much progress to print.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

pub struct Progress {
    verbosity: Verbosity,
    /// `None` without a terminal, where indicatif draws nothing.
    bars: Option<Bars>,
    /// By job. The run's own are those of `None`.
    lines: BTreeMap<Option<usize>, LogProgress>,
}

impl Progress {
    pub fn new(verbosity: Verbosity) -> Self {
        let all = MultiProgress::new();
        let bars = (verbosity != Verbosity::Quiet && !all.is_hidden()).then(|| Bars::new(all));
        Self { verbosity, bars, lines: BTreeMap::new() }
    }

    pub fn on(&mut self, event: Event<'_>) {
        if let Some(bars) = &mut self.bars {
            bars.on(event);
        }
        let (job, event) = if let Event::OfJob(job, event) = event { (Some(job), *event) } else { (None, event) };
        let wanted = match event {
            _ if self.verbosity == Verbosity::Quiet => false,
            Event::StepOutput(_) => self.verbosity == Verbosity::Verbose,
            Event::RunStarted { .. } | Event::Notice(_) | Event::Explored { .. } => true,
            _ => self.bars.is_none() || self.verbosity == Verbosity::Verbose,
        };
        if wanted && let Some(line) = self.lines.entry(job).or_default().on(event, Instant::now()) {
            self.above_bars(|| output::err(job.map_or(line.clone(), |job| prefixed(&format!("[{job}] "), &line))));
        }
    }

    pub fn print_result(&self, result: &str) {
        self.above_bars(|| output::out(result));
    }

    fn above_bars(&self, print: impl FnOnce()) {
        match &self.bars {
            Some(bars) => bars.all.suspend(print),
            None => print(),
        }
    }
}

/// A wait is worth this many lines at once, and after that one in each [`WAIT_PAUSE`].
const WAIT_BURST: u32 = 3;
const WAIT_PAUSE: Duration = Duration::from_secs(10);
/// A wait that does not change is told again after this long, so that a log never falls silent.
const WAIT_REPEAT: Duration = Duration::from_secs(60);

/// Progress for a log.
#[derive(Default)]
pub(super) struct LogProgress {
    repeated: bool,
    /// The last wait that was printed in this step, when, and how many were.
    wait: Option<(String, Instant, u32)>,
}

/// With no time, once the attempts under way have outlasted their estimate.
fn show_headway(Headway { settled, planned, time_left }: Headway) -> String {
    let count = format!("{settled} of {planned} probes");
    match time_left.as_secs() {
        0 => count,
        seconds => format!("{count}, about {} left", span::show(Duration::from_secs(seconds))),
    }
}

impl LogProgress {
    pub fn on(&mut self, event: Event<'_>, now: Instant) -> Option<String> {
        if matches!(event, Event::StepStarted(_) | Event::AttemptStarted { .. }) {
            self.wait = None;
        }
        let line = match event {
            Event::RunStarted { seed, attempts } => {
                format!("Running {} with seed {seed}", text::count(attempts as usize, "attempt"))
            }
            Event::Cluster(doing) => format!("cluster: {doing}"),
            Event::Notice(notice) => return Some(prefixed("note: ", notice)),
            Event::Explored { lines, headway } => {
                let count = headway.map(show_headway);
                let lines = lines.iter().map(|line| format!("probe {}", text::line(line)));
                return Some(lines.chain(count).collect::<Vec<_>>().join("\n"));
            }
            Event::ScenarioStarted { suite, scenario, attempts } => {
                self.repeated = attempts > 1;
                let repeats = if self.repeated { format!(", {attempts} attempts") } else { String::new() };
                format!("scenario: {suite} / {scenario}{repeats}")
            }
            Event::AttemptStarted { number } if self.repeated => format!("  attempt {number}"),
            Event::StepStarted(name) => format!("  step {name}"),
            Event::StepOutput(line) => return Some(prefixed("    | ", line)),
            Event::StepFinished { name, seconds, ok } => {
                format!("  step {name} {} after {}", if ok { "done" } else { "failed" }, span::seconds(seconds))
            }
            Event::Waiting(what) => {
                let printed = match &self.wait {
                    Some((last, at, _)) if last == what && now - *at < WAIT_REPEAT => return None,
                    Some((_, at, WAIT_BURST..)) if now - *at < WAIT_PAUSE => return None,
                    Some((.., printed)) => *printed,
                    None => 0,
                };
                self.wait = Some((what.into(), now, printed + 1));
                format!("  waiting: {what}")
            }
            Event::AttemptFinished(attempt) if self.repeated => match attempt.verdict {
                Verdict::Passed => format!("  attempt {} passed", attempt.number),
                verdict => format!("  attempt {} {verdict}: {}", attempt.number, attempt.class()),
            },
            _ => return None,
        };
        Some(text::line(&line))
    }
}

fn prefixed(prefix: &str, words: &str) -> String {
    let words = text::plain(words);
    words.trim_end().split('\n').map(|line| format!("{prefix}{line}")).collect::<Vec<_>>().join("\n")
}

/// A bar for the whole run, and under it a spinner for each thing under way.
struct Bars {
    all: MultiProgress,
    run: ProgressBar,
    cluster: Option<ProgressBar>,
    step: Option<ProgressBar>,
    waiting: Option<ProgressBar>,
    /// With several jobs, each has one spinner in place of those three, with its scenario and its step.
    jobs: BTreeMap<usize, (ProgressBar, String, String)>,
    scenario: String,
    /// The attempts of the scenarios started so far, which a skipped scenario never makes.
    planned: u64,
}

impl Bars {
    fn new(all: MultiProgress) -> Self {
        let look = look("{bar:24.cyan/dim} {pos}/{len} {elapsed:>4.dim}  {wide_msg:.bold}").progress_chars("━╸─");
        let run = all.add(ProgressBar::no_length().with_style(look));
        Self {
            all,
            run,
            cluster: None,
            step: None,
            waiting: None,
            jobs: Default::default(),
            scenario: Default::default(),
            planned: 0,
        }
    }

    fn on(&mut self, event: Event<'_>) {
        match event {
            Event::RunStarted { attempts, .. } => {
                self.run.set_length(attempts);
                self.run.enable_steady_tick(Duration::from_millis(500));
            }
            Event::Cluster(doing) => {
                self.clear_spinners();
                self.cluster = Some(self.spinner("cluster", doing));
            }
            Event::ScenarioStarted { suite, scenario, attempts } => {
                self.scenario = text::line(&format!("{suite} / {scenario}"));
                self.planned += u64::from(attempts);
                self.run.set_message(self.scenario.clone());
            }
            Event::AttemptStarted { number } => self.run.set_message(format!("{}, attempt {number}", self.scenario)),
            Event::StepStarted(name) => {
                self.clear_spinners();
                self.step = Some(self.spinner("step", name));
            }
            Event::StepFinished { .. } => self.clear_spinners(),
            Event::Waiting(what) => match &self.waiting {
                Some(spinner) => spinner.set_message(text::line(what)),
                None => self.waiting = Some(self.spinner("waiting", what)),
            },
            Event::AttemptFinished(_) => {
                self.clear_spinners();
                self.run.inc(1);
            }
            Event::ScenarioFinished { .. } => self.run.set_position(self.planned.max(self.run.position())),
            Event::Explored { headway: None, .. } => {}
            Event::Explored { headway: Some(headway), .. } => {
                self.run.set_length(headway.planned as u64);
                self.run.set_position(headway.settled as u64);
            }
            Event::OfJob(job, event) => self.on_job(job, *event),
            Event::RunFinished(_) => {
                self.clear_spinners();
                self.jobs.values().for_each(|(spinner, ..)| spinner.finish_and_clear());
                self.run.finish_and_clear();
            }
            Event::Notice(_) | Event::StepOutput(_) | Event::AttemptRecorded(_) | Event::TargetRecorded { .. } => {}
        }
    }

    fn on_job(&mut self, job: usize, event: Event<'_>) {
        if !self.jobs.contains_key(&job) {
            self.jobs.insert(job, (self.spinner(&format!("job {job}"), ""), String::new(), String::new()));
        }
        let Some((spinner, title, doing)) = self.jobs.get_mut(&job) else { return };
        let mut waiting = "";
        match event {
            Event::ScenarioStarted { suite, scenario, .. } => {
                *title = format!("{suite} / {scenario}");
                spinner.reset_elapsed();
            }
            Event::Cluster(what) | Event::StepStarted(what) => *doing = what.into(),
            Event::Waiting(what) => waiting = what,
            Event::AttemptFinished(_) => {
                (*title, *doing) = Default::default();
                self.run.inc(1);
            }
            _ => return,
        }
        let parts: Vec<&str> = [title, doing, waiting].into_iter().filter(|part| !part.is_empty()).collect();
        spinner.set_message(text::line(&parts.join(": ")));
    }

    fn spinner(&self, name: &str, words: &str) -> ProgressBar {
        let look = look("{spinner:.cyan} {prefix:<7.dim} {elapsed:>4.dim}  {wide_msg}");
        let spinner =
            ProgressBar::new_spinner().with_style(look).with_prefix(name.to_owned()).with_message(text::line(words));
        let spinner = self.all.add(spinner);
        spinner.enable_steady_tick(Duration::from_millis(120));
        spinner
    }

    fn clear_spinners(&mut self) {
        for spinner in [self.cluster.take(), self.step.take(), self.waiting.take()].into_iter().flatten() {
            spinner.finish_and_clear();
            self.all.remove(&spinner);
        }
    }
}

fn look(template: &'static str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_that_keeps_changing_does_not_flood_the_log() {
        let (mut lines, start) = (LogProgress::default(), Instant::now());
        let printed = (0..600).filter_map(|tenth| {
            lines.on(Event::Waiting(&format!("{tenth} pods")), start + Duration::from_millis(100 * tenth))
        });
        assert_eq!(printed.count(), 3 + 5);
    }

    #[test]
    fn the_same_wait_is_printed_once_a_step_and_then_once_a_minute() {
        let (mut lines, now) = (LogProgress::default(), Instant::now());
        assert!(lines.on(Event::Waiting("a pod"), now).is_some());
        assert!(lines.on(Event::Waiting("a pod"), now + WAIT_PAUSE).is_none());
        assert!(lines.on(Event::Waiting("a pod"), now + WAIT_REPEAT).is_some());
        lines.on(Event::StepStarted("upgrade"), now);
        assert!(lines.on(Event::Waiting("a pod"), now).is_some());
    }

    #[test]
    fn headway_gives_the_time_left_unless_the_estimate_has_run_out() {
        let shown = |millis| show_headway(Headway { settled: 3, planned: 8, time_left: Duration::from_millis(millis) });
        assert_eq!(shown(42_500), "3 of 8 probes, about 42s left");
        assert_eq!(shown(400), "3 of 8 probes");
    }

    #[test]
    fn bars_show_what_is_under_way_and_count_skipped_attempts() {
        let mut bars = Bars::new(MultiProgress::with_draw_target(indicatif::ProgressDrawTarget::hidden()));
        bars.on(Event::ScenarioStarted { suite: "ledger", scenario: "slow\x1b[2J-lb", attempts: 3 });
        bars.on(Event::Cluster("creating"));
        bars.on(Event::StepStarted("install"));
        bars.on(Event::Waiting("a pod"));
        assert!(bars.cluster.is_none() && bars.step.is_some());
        assert_eq!(bars.waiting.as_ref().unwrap().message(), "a pod");
        assert_eq!(bars.run.message(), "ledger / slow-lb");

        let results =
            unkind_core::results::made_up::results("amd64", vec![unkind_core::results::made_up::scenario("s", vec![])]);
        bars.on(Event::ScenarioFinished { scenario: &results.scenarios[0], results: &results });
        assert_eq!(bars.run.position(), 3);
    }
}
