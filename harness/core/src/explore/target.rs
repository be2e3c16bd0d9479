//! What is explored, and the suites that are made of it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use super::own_cluster;
use crate::chart::{Operation, Release, Rendered, ScriptWriter, Setting, Software, objects, suite_text};
use crate::evidence::Object;
use crate::gate::Gate;
use crate::span;
use crate::suite::{Action, Expect, Fault, HealthSpec, KindConfig, Pattern, Step, Suite, yaml_text};

/// `stays-up` shows that health lasts, so the other attempts need not show it for long.
pub const STABLE_FOR: Duration = Duration::from_secs(2);

#[derive(Debug, Clone)]
pub struct Target {
    /// The user's own. For `software`, it only gives the name, the folder and the cluster.
    pub suite: Suite,
    /// `None` when the user wrote the steps.
    pub software: Option<Software>,
    /// The values that are worth installing.
    pub changes: Vec<ValueChange>,
    /// The places of the samples that did not settle.
    pub unsettled: Vec<usize>,
    /// The kind configs that the saved suites name: `--kind-config`, or else where our own will be.
    pub saved_configs: HashMap<Nodes, String>,
    /// Where the saved suites go, and so where their paths start.
    pub saved_folder: PathBuf,
    /// The same chart at `--since`.
    pub base: Option<Software>,
    pub gate: Gate,
    /// The probes that its own settings leave out.
    pub skips: Vec<Pattern>,
    pub notes: Vec<String>,
}

/// One value, changed.
#[derive(Debug, Clone, PartialEq)]
pub struct ValueChange {
    /// `auth.password`
    pub key: String,
    pub risk: Risk,
    /// Those of the install that is upgraded, and those that are tried.
    pub before: Vec<Setting>,
    pub after: Vec<Setting>,
    /// As `after` renders them.
    pub objects: Vec<Object>,
    /// A value of another set may undo what this one does, so the two share no attempt.
    pub set: usize,
}

/// What a change does to the objects. The likeliest to show a flaw comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    /// A workload gains a PVC.
    Storage,
    /// A workload or a Service changes in a field that cannot be changed.
    Immutable,
    /// A ConfigMap or a Secret changes under a running program.
    Config,
    Port,
    /// Anything else that changes what runs.
    Feature,
}

impl Risk {
    /// Whether it comes from a switch or a mode, of which several are installed at once.
    pub fn is_of_a_feature(self) -> bool {
        matches!(self, Self::Feature | Self::Immutable)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Nodes {
    /// Those of the target's own kind config.
    AsGiven,
    TwoWorkers,
}

/// A step whose script, if it is an operation on a release, is yet to be written.
#[derive(Debug, Clone, PartialEq)]
pub struct PlannedStep {
    pub step: Step,
    pub operation: Option<(Operation, Release)>,
    /// If there are any, the operation is done to all of these at once instead.
    pub side_by_side: Vec<Release>,
}

/// All that one attempt does.
#[derive(Debug, Clone)]
pub struct Trial {
    pub steps: Vec<PlannedStep>,
    pub faults: Vec<Fault>,
    pub nodes: Nodes,
    pub healthy: HealthSpec,
    /// Of each operation.
    pub timeout: Duration,
}

impl Trial {
    pub fn is_side_by_side(&self) -> bool {
        self.steps.iter().any(|planned| !planned.side_by_side.is_empty())
    }
}

impl PlannedStep {
    pub fn of(name: &str, operation: Operation, release: &Release) -> Self {
        Self { operation: Some((operation, release.clone())), ..Step::new(name, "").into() }
    }

    pub fn install(release: &Release) -> Self {
        Self::of("install", Operation::Install, release)
    }

    pub fn action(name: &str, action: Action) -> Self {
        Step { action: Some(action), ..Step::new(name, "") }.into()
    }

    pub fn expecting(mut self, expect: Expect) -> Self {
        self.step.expect = expect;
        self
    }

    pub fn with_children_following(self) -> Self {
        self.expecting(Expect { children_follow: true, ..Expect::default() })
    }
}

impl From<Step> for PlannedStep {
    fn from(step: Step) -> Self {
        Self { step, operation: None, side_by_side: Vec::new() }
    }
}

impl Target {
    pub fn new(mut suite: Suite, software: Option<Software>) -> Self {
        // It would remove the pods before they are looked at, and a failed attempt does without it anyway.
        suite.teardown.clear();
        Self {
            saved_folder: suite.folder.clone(),
            suite,
            software,
            changes: Vec::new(),
            unsettled: Vec::new(),
            saved_configs: HashMap::new(),
            base: None,
            gate: Gate::default(),
            skips: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The software, if it is a chart.
    pub fn chart(&self) -> Option<&Software> {
        self.software.as_ref().filter(|software| software.current.release.chart().is_some())
    }

    /// The plain install.
    pub fn baseline(&self) -> Trial {
        let steps = match &self.software {
            Some(software) => vec![PlannedStep::install(&software.current.release)],
            None => self.suite.steps.iter().cloned().map(PlannedStep::from).collect(),
        };
        let needs_workers = |workload: &Object| objects::keeps_apart(workload) && workload.replicas() >= 2;
        let is_spread = self.software.iter().flat_map(|software| &software.current.objects).any(needs_workers);
        let nodes = if is_spread { self.with_workers() } else { Nodes::AsGiven };
        let mut healthy = self.suite.healthy.clone();
        if self.software.is_some() {
            healthy.stable_for = STABLE_FOR;
        }
        // Helm's own default.
        Trial { steps, faults: Vec::new(), nodes, healthy, timeout: Duration::from_secs(300) }
    }

    /// The nodes for what needs workers. A target that names a kind config is explored on that, and nothing else.
    pub fn with_workers(&self) -> Nodes {
        if self.names_a_config() { Nodes::AsGiven } else { Nodes::TwoWorkers }
    }

    fn names_a_config(&self) -> bool {
        self.suite.cluster.config_override.is_some() || self.suite.cluster.config != KindConfig::default()
    }

    /// A suite of the user's keeps kind's own timing, as it has under `run`.
    pub fn config(&self, nodes: Nodes) -> KindConfig {
        let given = self.suite.cluster.config.clone();
        match nodes {
            _ if self.software.is_some() && !self.names_a_config() => own_cluster::config(nodes),
            Nodes::TwoWorkers => own_cluster::with_two_workers(given),
            Nodes::AsGiven => given,
        }
    }

    pub fn workers(&self, nodes: Nodes) -> Vec<String> {
        self.config(nodes).nodes.into_iter().filter(|node| node.starts_with("worker")).collect()
    }

    /// The suite to run now.
    pub fn suite_of(&self, trial: &Trial) -> Suite {
        let mut suite = Suite { steps: self.steps(trial, true), healthy: trial.healthy.clone(), ..self.suite.clone() };
        if trial.nodes == Nodes::TwoWorkers {
            // A session takes one name for one cluster.
            suite.name += "-with-workers";
        }
        suite.cluster.config = self.config(trial.nodes);
        if let Some(software) = &self.software {
            suite.images.clone_from(&software.local_images);
            suite.setup = self.setup(software, true);
            for secret in software.current.release.values.secrets() {
                suite.secrets.push(secret.variable.clone());
                suite.env.insert(secret.variable, secret.value);
            }
        }
        suite
    }

    /// The same suite as a file, which needs no temporary copy and holds no secret. `None` for the user's own suite.
    pub fn saved(&self, name: &str, trial: &Trial) -> Option<String> {
        let software = self.software.as_ref()?;
        let cluster =
            self.saved_configs.get(&trial.nodes).map(|path| format!("cluster: {{config: {}}}\n", yaml_text(path)));
        let mut text =
            suite_text::head(name, &cluster.unwrap_or_default(), &software.current.release, &software.local_images);

        let releases =
            software.setup.iter().chain(&software.earlier).chain([&software.current]).map(|rendered| &rendered.release);
        let setup = releases.flat_map(|release| self.shell(trial, false).setup(release));
        let setup = setup.chain(self.setup(software, false).into_iter().map(|step| step.run));
        text += &suite_text::list("setup", setup.map(|command| yaml_text(&command)));
        text += &suite_text::list("steps", self.steps(trial, false).iter().map(suite_text::step));

        let healthy = &trial.healthy;
        text += &format!("healthy:\n  within: {}\n", span::exact(healthy.within));
        text += &format!("  stable_for: {}\n", span::exact(healthy.stable_for));
        text.extend(healthy.max_restarts.map(|most| format!("  max_restarts: {most}\n")));
        text.extend(healthy.strict.then_some("  strict: true\n"));
        let ignored: Vec<_> = healthy.ignore.iter().map(|pattern| yaml_text(&pattern.to_string())).collect();
        text.extend((!ignored.is_empty()).then(|| format!("  ignore: [{}]\n", ignored.join(", "))));
        let scenario = (!trial.faults.is_empty()).then(|| suite_text::scenario(name, &trial.faults));
        Some(text + &suite_text::list("scenarios", scenario))
    }

    /// A suite of one step, for a flaw that needs no install.
    pub fn suite_of_script(&self, name: &str, script: &str) -> Option<String> {
        self.saved(
            name,
            &Trial { steps: vec![Step::new("check", script).into()], nodes: Nodes::AsGiven, ..self.baseline() },
        )
    }

    fn shell(&self, trial: &Trial, uses_copies: bool) -> ScriptWriter<'_> {
        let folder = if uses_copies { &self.suite.folder } else { &self.saved_folder };
        ScriptWriter { folder, timeout: trial.timeout, uses_copies }
    }

    /// With the baseline's timeouts: were its text to change, it would get a new cluster.
    fn setup(&self, software: &Software, uses_copies: bool) -> Vec<Step> {
        let shell = self.shell(&self.baseline(), uses_copies);
        let step = |(setup, number): (&Rendered, u32)| {
            shell.step(&format!("setup-{number}"), Operation::Install, &setup.release)
        };
        software.setup.iter().zip(1..).map(step).collect()
    }

    fn steps(&self, trial: &Trial, uses_copies: bool) -> Vec<Step> {
        let written = |PlannedStep { step, operation, side_by_side }: &PlannedStep| {
            let Some((operation, release)) = operation else { return step.clone() };
            let shell = self.shell(trial, uses_copies);
            let Step { run, retry, .. } = match side_by_side.is_empty() {
                true => shell.step(&step.name, *operation, release),
                false => shell.step_for_all(&step.name, *operation, side_by_side),
            };
            let retry = retry.filter(|_| !trial.faults.is_empty() && !step.precondition);
            Step { run, retry, timeout: step.timeout.max(trial.timeout * 2), ..step.clone() }
        };
        let mut steps: Vec<_> = trial.steps.iter().map(written).collect();
        steps.last_mut().into_iter().for_each(|last| last.healthy = true);
        steps
    }
}
