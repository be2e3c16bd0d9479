//! The part of the last health check that waits for the software to settle, or to get as far as the baseline did.

use std::collections::{HashMap, HashSet};

use super::closing::Look;
use super::objects::Objects;
use super::{children, controllers};
use crate::end_state::{Detail, EndState, EndStateTask};
use crate::evidence::Object;

/// Software that has done nothing new for this long has settled.
const QUIET: f64 = 10.0;
/// The same, while there is a sign of work that it has yet to do.
const QUIET_WITH_WORK_WAITING: f64 = 30.0;
/// A field that has had more values keeps changing, which is no progress.
const MOST_VALUES: usize = 5;

pub struct Settling<'a> {
    task: &'a EndStateTask,
    /// What comes later is not recorded, as an attempt under a fault would not be given that long.
    until: f64,
    /// Whether more children than the baseline had are a difference too.
    counts_children: bool,
    values: HashMap<Detail, HashSet<String>>,
    /// When the software last did something new, and what has held ever since.
    progress: Option<(f64, EndState)>,
    pub is_waiting: bool,
    /// When it was last seen to fall short of the baseline.
    pub diverged_at: Option<f64>,
}

impl<'a> Settling<'a> {
    pub fn new(task: &'a EndStateTask, until: f64, counts_children: bool) -> Self {
        Self {
            task,
            until,
            counts_children,
            values: HashMap::new(),
            progress: None,
            is_waiting: false,
            diverged_at: None,
        }
    }

    /// Adds to a look at a healthy cluster.
    pub fn look(&mut self, now: f64, objects: &Objects, counts: &dyn Fn(&Object) -> bool, look: &mut Look) {
        let differences = |baseline: &EndState| {
            let children = if self.counts_children { children::existing(objects, counts) } else { Vec::new() };
            [baseline.problems(&objects.index), baseline.extras(&children)].concat()
        };
        let quiet = match self.task {
            EndStateTask::Nothing => return,
            EndStateTask::Reach(baseline) => {
                let problems = differences(baseline);
                self.diverged_at = if problems.is_empty() { self.diverged_at } else { Some(now) };
                // What is broken says more than what has not come of it.
                if look.problems.is_empty() {
                    look.problems = problems;
                }
                return;
            }
            EndStateTask::Repeat(baseline) if differences(baseline).is_empty() => {
                self.progress = Some((now, baseline.clone()));
                0.0
            }
            EndStateTask::Repeat(_) => {
                self.follow(now, controllers::end_state(objects, counts));
                QUIET_WITH_WORK_WAITING
            }
            EndStateTask::Record => {
                let state = controllers::end_state(objects, counts);
                let has_acted = !state.is_empty();
                self.follow(now, state);
                match (has_acted, controllers::is_any_running(objects)) {
                    (false, false) => 0.0,
                    (true, _) if !controllers::has_work_waiting(objects, counts) => QUIET,
                    _ => QUIET_WITH_WORK_WAITING,
                }
            }
        };
        self.is_waiting = self.progress.as_ref().is_some_and(|(at, _)| now < (at + quiet).min(self.until));
        if self.is_waiting {
            look.undecided.get_or_insert_with(|| "the software's controllers to settle".into());
        }
    }

    fn follow(&mut self, now: f64, state: EndState) {
        let mut is_new = false;
        for (detail, value) in state.details() {
            let values = self.values.entry(detail).or_default();
            is_new |= values.len() < MOST_VALUES && values.insert(value);
        }
        self.progress = Some(match self.progress.take() {
            Some((at, steady)) if !is_new => (at, state.shared_with(&steady)),
            _ => (now, state),
        });
    }

    /// What has held since the software settled.
    pub fn end_state(&self) -> Option<EndState> {
        self.progress.as_ref().map(|(_, state)| state.clone())
    }
}
