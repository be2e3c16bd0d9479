//! A plan as `check` prints it. Values of `env` are left out, because they may be secrets.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::{Plan, PlannedScenario, PlannedSuite, Shard};
use crate::class::Class;
use crate::span;
use crate::suite::{Action, Expect, FileProblem, HealthSpec, ImageSource, Step};

#[derive(Serialize)]
pub struct Outline<'a> {
    version: u32,
    valid: bool,
    errors: &'a [FileProblem],
    shard: Option<Shard>,
    attempts: u64,
    suites: Vec<SuiteOutline<'a>>,
}

#[derive(Serialize)]
struct SuiteOutline<'a> {
    name: &'a str,
    file: String,
    variant: &'a BTreeMap<String, String>,
    env: Vec<&'a str>,
    cluster: ClusterOutline<'a>,
    images: Vec<ImageOutline>,
    setup: Vec<StepOutline<'a>>,
    steps: Vec<StepOutline<'a>>,
    teardown: Vec<StepOutline<'a>>,
    healthy: HealthOutline<'a>,
    scenarios: Vec<ScenarioOutline<'a>>,
}

#[derive(Serialize)]
struct ClusterOutline<'a> {
    name: Option<&'a str>,
    nodes: &'a [String],
    default_cni: bool,
    load_balancer: bool,
    reset: &'static str,
}

#[derive(Serialize)]
struct ImageOutline {
    name: Option<String>,
    archive: Option<String>,
    preload: bool,
}

#[derive(Serialize)]
struct StepOutline<'a> {
    name: &'a str,
    run: &'a str,
    action: Option<Action>,
    expect: &'a Expect,
    timeout_seconds: f64,
    healthy: bool,
    precondition: bool,
    retry: Option<&'a str>,
}

#[derive(Serialize)]
struct HealthOutline<'a> {
    within_seconds: f64,
    stable_for_seconds: f64,
    conditions: Vec<ConditionOutline<'a>>,
    ignore: Vec<String>,
    run: Option<&'a str>,
    max_restarts: Option<u32>,
    strict: bool,
}

#[derive(Serialize)]
struct ConditionOutline<'a> {
    resource: &'a str,
    r#type: &'a str,
}

#[derive(Serialize)]
struct ScenarioOutline<'a> {
    name: &'a str,
    faults: Vec<FaultOutline>,
    attempts: &'a [u32],
    known_failure: Option<Class>,
    if_not_hit: &'static str,
}

#[derive(Serialize)]
struct FaultOutline {
    r#type: &'static str,
    yaml: String,
}

impl<'a> Outline<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        let suites = plan.suites.iter().map(suite).collect();
        Self { valid: true, shard: plan.shard, attempts: plan.attempts(), suites, ..Self::invalid(&[]) }
    }

    pub fn invalid(errors: &'a [FileProblem]) -> Self {
        Self { version: 1, valid: false, errors, shard: None, attempts: 0, suites: Vec::new() }
    }
}

fn suite(PlannedSuite { suite, scenarios }: &PlannedSuite) -> SuiteOutline<'_> {
    let images = suite.images.iter().map(|image| {
        let (name, archive) = match &image.source {
            ImageSource::Name(name) => (Some(name.clone()), None),
            ImageSource::Archive(path) => (None, Some(path.display().to_string())),
        };
        ImageOutline { name, archive, preload: image.preload }
    });
    SuiteOutline {
        name: &suite.name,
        file: suite.file.display().to_string(),
        variant: &suite.variant,
        env: suite.env.keys().map(String::as_str).collect(),
        cluster: ClusterOutline {
            name: suite.cluster.name.as_deref(),
            nodes: &suite.cluster.config.nodes,
            default_cni: suite.cluster.config.default_cni,
            load_balancer: suite.cluster.load_balancer,
            reset: if suite.cluster.always_recreate { "recreate" } else { "auto" },
        },
        images: images.collect(),
        setup: suite.setup.iter().map(step).collect(),
        steps: suite.steps.iter().map(step).collect(),
        teardown: suite.teardown.iter().map(step).collect(),
        healthy: health(&suite.healthy),
        scenarios: scenarios.iter().map(scenario).collect(),
    }
}

fn step(step: &Step) -> StepOutline<'_> {
    StepOutline {
        name: &step.name,
        run: &step.run,
        action: step.action,
        expect: &step.expect,
        timeout_seconds: step.timeout.as_secs_f64(),
        healthy: step.healthy,
        precondition: step.precondition,
        retry: step.retry.as_deref(),
    }
}

fn health(spec: &HealthSpec) -> HealthOutline<'_> {
    HealthOutline {
        within_seconds: spec.within.as_secs_f64(),
        stable_for_seconds: spec.stable_for.as_secs_f64(),
        conditions: spec
            .conditions
            .iter()
            .map(|c| ConditionOutline { resource: &c.resource, r#type: &c.r#type })
            .collect(),
        ignore: spec.ignore.iter().map(ToString::to_string).collect(),
        run: spec.run.as_deref(),
        max_restarts: spec.max_restarts,
        strict: spec.strict,
    }
}

fn scenario(PlannedScenario { scenario, attempts }: &PlannedScenario) -> ScenarioOutline<'_> {
    let faults =
        scenario.faults.iter().map(|fault| FaultOutline { r#type: fault.kind.name(), yaml: fault.to_string() });
    ScenarioOutline {
        name: &scenario.name,
        faults: faults.collect(),
        attempts,
        known_failure: scenario.known_failure,
        if_not_hit: if scenario.skip_if_not_hit { "skip" } else { "inconclusive" },
    }
}

impl fmt::Display for Outline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for suite in &self.suites {
            writeln!(f, "{suite}")?;
        }
        let scenarios = self.suites.iter().flat_map(|suite| &suite.scenarios).filter(|s| !s.attempts.is_empty());
        let (suites, scenarios) = (counted(self.suites.len(), "suite"), counted(scenarios.count(), "scenario"));
        write!(f, "{suites}, {scenarios}, {}", counted(self.attempts as usize, "attempt"))?;
        self.shard.map_or(Ok(()), |shard| write!(f, " in shard {shard}"))
    }
}

impl fmt::Display for SuiteOutline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let images = self.images.iter().map(|image| {
            let source = image.name.as_deref().or(image.archive.as_deref()).unwrap_or_default();
            format!("{source}{}", if image.preload { " (preloaded)" } else { "" })
        });
        let steps = |steps: &[StepOutline<'_>]| steps.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let (within, stable) =
            (span::seconds(self.healthy.within_seconds), span::seconds(self.healthy.stable_for_seconds));
        let rows = [
            ("nodes", self.cluster.nodes.join(", ")),
            ("images", images.collect::<Vec<_>>().join(", ")),
            ("setup", steps(&self.setup)),
            ("steps", steps(&self.steps)),
            ("healthy", format!("within {within}, stable for {stable}")),
            ("teardown", steps(&self.teardown)),
        ];
        writeln!(f, "{} ({})", self.name, self.file)?;
        for (label, text) in rows.iter().filter(|(_, text)| !text.is_empty()) {
            writeln!(f, "  {label:<9} {text}")?;
        }
        for scenario in &self.scenarios {
            write!(f, "  scenario  {}: {}", scenario.name, counted(scenario.attempts.len(), "attempt"))?;
            scenario.known_failure.map_or(Ok(()), |class| write!(f, ", known failure {class}"))?;
            writeln!(f)?;
            scenario.faults.iter().try_for_each(|fault| writeln!(f, "              {}", fault.yaml))?;
        }
        Ok(())
    }
}

impl fmt::Display for StepOutline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precondition = if self.precondition { ", precondition" } else { "" };
        let checked = if self.healthy { ", checked" } else { "" };
        let action = self.action.map(|action| format!("{action}, ")).unwrap_or_default();
        write!(f, "{} ({action}up to {}{precondition}{checked})", self.name, span::seconds(self.timeout_seconds))
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
