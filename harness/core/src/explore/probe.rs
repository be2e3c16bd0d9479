//! One thing to try: its steps, its fault, what it may share an attempt with, and how it rates a failure.

use std::time::Duration;

use super::rating::{Failed, Rating};
use super::scheduler::Urgency;
use super::survey::{Survey, Surveyed};
use super::target::{Nodes, PlannedStep, Target};
use crate::bisect::{Axis, Bracket};
use crate::key::Key;
use crate::results::{Family, Impact, Recovery};
use crate::suite::{Fault, FaultKind, slug};

/// How long a mild fault holds things back, and how long it stops them.
pub const LAG: Duration = Duration::from_secs(3);
pub const PAUSE: Duration = Duration::from_secs(10);
/// About how long an operator is watched after a step, to see that it has come to rest.
pub const REST: Duration = Duration::from_secs(8);
/// Most operators have tried again by then, after an error or a restart.
pub const TO_RECONCILE: Duration = Duration::from_secs(15);

/// What a file in `probes` offers.
pub struct ProbeKind {
    /// A part in capitals stands for whatever tells its probes apart: `with-KEY`.
    pub name: &'static str,
    pub family: Family,
    /// `file!()`. The manual's row is the first paragraph of that file's comment.
    pub file: &'static str,
    /// Its probes for an install that has passed.
    pub plan: fn(&Target, &Survey) -> Vec<Probe>,
    /// What it means that there are none, if that is worth saying.
    pub unneeded: Option<&'static str>,
}

#[derive(Debug, Clone)]
pub struct Probe {
    pub name: String,
    /// For people: `with ci/ha-values.yaml`.
    pub title: String,
    /// These only set the scene, so their failure says nothing of what is tried.
    pub scene: Vec<PlannedStep>,
    /// The scene is of our own choice, and may not be installable at all.
    pub scene_may_fail: bool,
    pub steps: Vec<PlannedStep>,
    pub fault: Option<Fault>,
    pub size: Option<Size>,
    pub nodes: Nodes,
    pub packing: Packing,
    pub urgency: Urgency,
    /// The names of probes that it builds on. It waits for them, and is not tried if they do not go through.
    pub after: Vec<String>,
    /// The names of probes whose values do not go with its own.
    pub clashes_with: Vec<String>,
    /// Those that it needs, and the baseline did not.
    pub new_images: Vec<String>,
    /// Why it cannot be tried here.
    pub obstacle: Option<String>,
    /// How much longer than the baseline it should take, besides its steps and its size.
    pub adds: Duration,
    /// How much longer still it may.
    pub slack: Duration,
    /// What it is given besides three times the baseline's install, where a longer wait could show no flaw.
    pub allowance: Option<Duration>,
    /// Its first attempt is a short one, whose failure counts only if the flaw is proven.
    pub starts_with_a_glance: bool,
    /// For how long health must hold, where a moment is not enough.
    pub watch: Option<Duration>,
    pub recovery: RecoveryTest,
    pub rate: fn(&Failed) -> Rating,
    /// The `--set` that it adds.
    pub values: Vec<String>,
    /// The place of that value among the target's changes.
    pub change: Option<usize>,
    /// The name and title of a row that it shares with others, unless it shows a flaw.
    pub shared_row: Option<(String, String)>,
    /// What its attempt is a survey of, if it passes.
    pub surveys: Option<Surveyed>,
    /// How long a pack waits after its last hit, where the fault stops nothing for long. Alone, it gets a minute more.
    pub patience: Option<Duration>,
}

/// A key of its fault that can be bisected. The fault has the harsher end.
#[derive(Debug, Clone, Copy)]
pub struct Size {
    pub key: Key,
    pub low: f64,
    pub high: f64,
    /// How many times one attempt may have to sit through a delay, or for how many seconds it needs the CPU.
    pub weight: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Packing {
    Alone,
    /// Its steps follow those of other probes whose scene begins as its own does.
    Chain,
    /// Up to `most` probes of this name, which have the same steps, put their values and faults into one attempt.
    Together {
        name: String,
        most: usize,
    },
    /// Up to `most` probes of this name, which have the same steps, each have a release of their own in one attempt.
    SideBySide {
        name: String,
        most: usize,
    },
}

/// When an attempt that failed goes on to see whether the cluster recovers, which can take far longer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RecoveryTest {
    Never,
    /// In a later attempt, so that the end of the budget costs a finding its recovery, and not the finding itself.
    AfterAFlaw,
    /// Its rating depends on it.
    Always,
}

impl Probe {
    /// With no fault, in an attempt of its own.
    pub fn new(name: &str, title: &str, survey: &Survey, scene: Vec<PlannedStep>, steps: Vec<PlannedStep>) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            scene,
            scene_may_fail: false,
            steps,
            fault: None,
            size: None,
            nodes: survey.trial.nodes,
            packing: Packing::Alone,
            urgency: Urgency::Usual,
            after: Vec::new(),
            clashes_with: Vec::new(),
            new_images: Vec::new(),
            obstacle: None,
            adds: Duration::ZERO,
            slack: Duration::ZERO,
            allowance: None,
            starts_with_a_glance: false,
            watch: None,
            recovery: RecoveryTest::Never,
            rate: |failed| failed.by_class(),
            values: Vec::new(),
            change: None,
            shared_row: None,
            surveys: None,
            patience: None,
        }
    }

    /// A link in the life cycle, whose steps follow the surveyed install.
    pub fn chained(name: &str, title: &str, target: &Target, survey: &Survey, steps: Vec<PlannedStep>) -> Self {
        let probe = Self::new(name, title, survey, survey.trial.steps.clone(), steps);
        Self { nodes: survey.roomy_nodes(target), packing: Packing::Chain, urgency: Urgency::Likely, ..probe }
    }

    /// A link in the life of the sample that the survey has created.
    pub fn in_samples_life(name: &str, title: &str, survey: &Survey, step: PlannedStep) -> Self {
        let probe = Self::new(name, title, survey, survey.trial.steps.clone(), vec![step.with_children_following()]);
        Self { packing: Packing::Chain, urgency: Urgency::Likely, adds: REST, ..probe }
    }

    /// The surveyed steps again, under a fault.
    pub fn faulted(name: &str, title: &str, survey: &Survey, kind: FaultKind) -> Self {
        let title = if survey.title.is_empty() { title.into() } else { format!("{title}, {}", survey.title) };
        Self {
            fault: Some(Fault { kind, during: Vec::new(), lasts: None }),
            recovery: RecoveryTest::AfterAFlaw,
            rate: |failed| failed.by_recovery(Impact::Install),
            ..Self::new(name, &title, survey, Vec::new(), survey.trial.steps.clone())
        }
    }

    /// One of many faults that each strike once. They share attempts and, unless one shows a flaw, the `row`.
    pub fn one_of_many(row: &(String, String), name: &str, title: &str, survey: &Survey, kind: FaultKind) -> Self {
        Self {
            packing: Packing::Together { name: row.0.clone(), most: 20 },
            shared_row: Some(row.clone()),
            urgency: Urgency::Likely,
            patience: Some(TO_RECONCILE),
            recovery: RecoveryTest::Never,
            ..Self::faulted(&format!("{}-{}", row.0, slug(name)), title, survey, kind)
        }
    }

    /// A fault that any cluster has on an ordinary day. An install should pass all of them at once, and one that fails
    /// and then recovers has only a minor flaw.
    pub fn mild(name: &str, title: &str, survey: &Survey, kind: FaultKind) -> Self {
        let rate = |failed: &Failed| {
            let limit = failed.outlasted(failed.delay).filter(|_| failed.result.recovery != Some(Recovery::Never));
            limit.unwrap_or_else(|| failed.by_recovery(Impact::Minor))
        };
        let packing = Packing::Together { name: "mild-faults".into(), most: usize::MAX };
        Self {
            packing,
            adds: LAG * 2,
            recovery: RecoveryTest::Always,
            rate,
            ..Self::faulted(name, title, survey, kind)
        }
    }

    /// A long wait for something from outside. Waits overlap, and one that outlasts a stated timeout is a limit.
    pub fn late(name: &str, title: &str, survey: &Survey, kind: FaultKind, size: Size) -> Self {
        Self {
            packing: Packing::Together { name: "long-waits".into(), most: usize::MAX },
            rate: |failed| failed.outlasted(failed.delay).unwrap_or_else(|| failed.by_recovery(Impact::Install)),
            ..Self::faulted(name, title, survey, kind).sized(size)
        }
    }

    pub fn sized(self, size: Size) -> Self {
        let mut probe = Self { size: Some(size), ..self };
        probe.fault = probe.faults_at(probe.bracket().map(|bracket| bracket.harsh)).pop();
        probe
    }

    pub fn lasting(mut self, lasts: Duration) -> Self {
        self.fault.iter_mut().for_each(|fault| fault.lasts = Some(lasts));
        Self { adds: lasts * 2, ..self }
    }

    pub fn during(mut self, steps: &[&str]) -> Self {
        self.fault.iter_mut().for_each(|fault| fault.during = steps.iter().map(|name| name.to_string()).collect());
        Self { packing: Packing::Alone, ..self }
    }

    /// The surveyed steps only set the scene, and the fault is for one more.
    pub fn during_added(self, step: PlannedStep) -> Self {
        let probe = self.during(&[&step.step.name]);
        Self { scene: probe.steps.clone(), steps: vec![step], ..probe }
    }

    pub fn after(mut self, name: &str) -> Self {
        self.after.push(name.into());
        self
    }

    pub fn bracket(&self) -> Option<Bracket> {
        let Size { key, low, high, .. } = self.size?;
        Some(Bracket {
            resolution: Some(if key == Key::Cpus { 0.2 } else { 2.0 }),
            ..Bracket::new(key.unit(), low, high)
        })
    }

    /// Its fault at this size: none, if that is no fault at all.
    pub fn faults_at(&self, value: Option<f64>) -> Vec<Fault> {
        let faults = Vec::from_iter(self.fault.clone());
        match self.size.zip(value) {
            Some((size, value)) => Axis { fault: 0, key: size.key }.faults_at(&faults, value),
            None => faults,
        }
    }

    /// How much longer than the baseline it waits at this size.
    pub fn delay(&self, value: Option<f64>) -> Duration {
        let seconds = self.size.zip(value).map_or(0.0, |(size, value)| match size.key {
            Key::Cpus => size.weight * (1.0 / value - 1.0).max(0.0),
            _ => size.weight * value,
        });
        self.adds + Duration::from_secs_f64(seconds)
    }

    pub fn is_of_a_spare_sample(&self) -> bool {
        self.steps.iter().filter_map(|step| step.operation.as_ref()).any(|(_, release)| release.is_spare_sample())
    }

    pub fn all_steps(&self) -> impl Iterator<Item = &PlannedStep> {
        self.scene.iter().chain(&self.steps)
    }
}
