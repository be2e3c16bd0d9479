//! One fault through an attempt: when it is armed, what it hit, and when its `for` is over.

use std::collections::BTreeMap;

use super::Command;
use super::objects::Objects;
use crate::evidence::{Evidence, Moment, MomentSource, owners};
use crate::results::FaultResult;
use crate::span;
use crate::suite::{Fault, FaultKind, Step};

pub struct FaultState<'a> {
    index: usize,
    fault: &'a Fault,
    stage: FaultStage,
    /// Of this arming: each runs from a first hit, on one workload or, under `None`, on any.
    windows: BTreeMap<Option<String>, Window>,
    /// The longest that any window was open.
    longest: f64,
    by_workload: BTreeMap<String, u64>,
    hindrances: Vec<String>,
    void: bool,
    pub moments: Vec<Moment>,
}

#[derive(Clone, Copy, PartialEq)]
enum FaultStage {
    Off,
    Arming,
    Armed {
        at: f64,
    },
    Lifting {
        armed_at: f64,
    },
    /// It spans the attempt, and has ended.
    Spent,
}

struct Window {
    opened: f64,
    closed: bool,
}

impl<'a> FaultState<'a> {
    pub fn new(index: usize, fault: &'a Fault) -> Self {
        Self {
            index,
            fault,
            stage: FaultStage::Off,
            windows: Default::default(),
            longest: 0.0,
            by_workload: Default::default(),
            hindrances: Default::default(),
            void: false,
            moments: Default::default(),
        }
    }

    pub fn name(&self) -> &'static str {
        self.fault.kind.name()
    }

    pub fn spans_attempt(&self) -> bool {
        self.fault.during.is_empty()
    }

    /// Whether no waiting gets past it. Other faults delay, strike now and then, or end.
    pub fn is_for_good(&self) -> bool {
        matches!(self.fault.kind, FaultKind::HeldPort(_)) && self.spans_attempt() && self.fault.lasts.is_none()
    }

    /// Whether no command about it awaits its answer.
    pub fn is_settled(&self) -> bool {
        !matches!(self.stage, FaultStage::Arming | FaultStage::Lifting { .. })
    }

    pub fn arm_for(&mut self, step: &Step) -> Option<Command> {
        let due = self.spans_attempt() || self.fault.during.contains(&step.name);
        (due && !step.precondition && self.stage == FaultStage::Off).then(|| {
            self.stage = FaultStage::Arming;
            self.windows.clear();
            Command::Arm { fault: self.index }
        })
    }

    pub fn armed(&mut self, at: f64) {
        if self.stage == FaultStage::Arming {
            self.stage = FaultStage::Armed { at };
        }
    }

    pub fn hit(&mut self, at: f64, workload: &str, times: u64) {
        let key = self.fault.lasts_for_each_workload().then(|| workload.to_owned());
        let can_open = match self.stage {
            FaultStage::Off | FaultStage::Spent => return,
            FaultStage::Arming | FaultStage::Armed { .. } => true,
            // A first hit that crossed the order to lift would get none of its `for`.
            FaultStage::Lifting { .. } => self.fault.lasts.is_none(),
        };
        if times == 0 || !(can_open || self.windows.contains_key(&key)) {
            return;
        }
        if self.windows.is_empty() {
            self.moments.push(Moment::new(at, MomentSource::Fault, self.name(), "first hit"));
        }
        self.windows.entry(key).or_insert(Window { opened: at, closed: false });
        *self.by_workload.entry(workload.into()).or_default() += times;
    }

    pub fn hindered(&mut self, why: &str, void: bool) {
        self.void |= void;
        if !self.hindrances.iter().any(|known| known == why) {
            self.hindrances.push(why.into());
        }
    }

    pub fn lift(&mut self, now: f64) -> Option<Command> {
        let FaultStage::Armed { at } = self.stage else { return None };
        self.stage = FaultStage::Lifting { armed_at: at };
        self.longest = self.windows.values().map(|window| now - window.opened).fold(self.longest, f64::max);
        Some(Command::Lift { fault: self.index })
    }

    pub fn lifted(&mut self, now: f64) {
        match self.stage {
            FaultStage::Lifting { armed_at } => {
                self.moments
                    .push(Moment::new(armed_at, MomentSource::Fault, self.name(), self.fault.to_string()).until(now));
            }
            FaultStage::Arming => {}
            FaultStage::Off | FaultStage::Armed { .. } | FaultStage::Spent => return,
        }
        self.stage = if self.spans_attempt() { FaultStage::Spent } else { FaultStage::Off };
    }

    /// When the next `for` is over.
    pub fn next_end(&self) -> Option<f64> {
        let lasts = self.fault.lasts.filter(|_| matches!(self.stage, FaultStage::Armed { .. }))?.as_secs_f64();
        self.windows.values().filter(|window| !window.closed).map(|window| window.opened + lasts).reduce(f64::min)
    }

    /// Ends each `for` that is over.
    pub fn expire(&mut self, now: f64) -> Vec<Command> {
        let Some(lasts) = self.fault.lasts.filter(|_| self.next_end().is_some_and(|end| end <= now)) else {
            return Vec::new();
        };
        self.longest = self.longest.max(lasts.as_secs_f64());
        let mut over = Vec::new();
        for (workload, window) in &mut self.windows {
            if !window.closed && window.opened + lasts.as_secs_f64() <= now {
                window.closed = true;
                over.push(workload.clone());
            }
        }
        let end = |workload| match workload {
            Some(workload) => Some(Command::Spare { fault: self.index, workload }),
            None => self.lift(now),
        };
        over.into_iter().filter_map(end).collect()
    }

    /// Whether its `for` is running, and something is there to meet it.
    pub fn is_being_met(&self, objects: &Objects) -> bool {
        if self.next_end().is_none() {
            return false;
        }
        let mut exposed =
            objects.existing().filter(|object| self.fault.can_be_met_by(object) && objects.is_under_test(object));
        let is_open = |key| self.windows.get(&key).is_some_and(|window| !window.closed);
        exposed.any(|object| is_open(None) || is_open(Some(owners::workload(&objects.lineage(object)).path())))
    }

    fn hits(&self) -> u64 {
        self.by_workload.values().sum()
    }

    /// How long it lasted, if that was less than its `for`.
    fn cut_short(&self) -> Option<f64> {
        self.fault.lasts.filter(|lasts| self.hits() > 0 && self.longest < lasts.as_secs_f64()).map(|_| self.longest)
    }

    pub fn result(&self) -> FaultResult {
        let (r#type, by_workload) = (self.name().into(), self.by_workload.clone());
        FaultResult { r#type, hits: self.hits(), by_workload, lasted: self.cut_short() }
    }

    /// What the user should know of how it went.
    pub fn notes(&self, evidence: &Evidence) -> Vec<String> {
        let mut notes = self.hindrances.clone();
        notes.extend(self.fault.note(evidence).filter(|_| self.hits() > 0));
        if let Some(lasted) = self.cut_short().filter(|_| evidence.failure.is_none()) {
            let (name, lasted) = (self.name(), span::seconds(lasted));
            notes
                .push(format!("{name} was lifted after {lasted} of its `for`, as nothing was left that could meet it"));
        }
        notes
    }

    /// Unless it was put to the test, a sentence on why that may be.
    pub fn miss(&self, evidence: &Evidence) -> Option<String> {
        let what = match (self.hits(), self.void) {
            (0, _) => "never hit",
            (_, true) => "was not tested",
            (_, false) => return None,
        };
        let why = if self.hindrances.is_empty() { self.fault.why_missed(evidence) } else { self.hindrances.join("; ") };
        let when =
            if self.spans_attempt() { String::new() } else { format!(" during {}", self.fault.during.join(", ")) };
        Some(format!("{} {what}{when}: {why}", self.name()))
    }
}
