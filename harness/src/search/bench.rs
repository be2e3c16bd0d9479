//! Making the attempts of a search, and reading what each shows.

use parking_lot::Mutex;
use serde::Serialize;

use super::axis::{Axis, Key, Unit};
use super::bracket::{Effect, Purpose, Sample};
use crate::report::{Event, Report};
use crate::report::{Progress, Verbosity};
use crate::run::{Attempt, Session};
use unkind_core::evidence::Source;
use unkind_core::results::{AttemptResult, Exit, Verdict};
use unkind_core::span;
use unkind_core::suite::{Fault, FaultKind, Scenario, Suite};

/// Progress alone: the result of a search is printed once, at its end.
pub struct Narrator(Mutex<Progress>);

impl Narrator {
    pub fn new(verbosity: Verbosity) -> Self {
        Self(Mutex::new(Progress::new(verbosity)))
    }
}

impl Report for Narrator {
    fn on(&self, event: Event<'_>) {
        self.0.lock().on(event);
    }
}

/// One attempt of a search, as its JSON has it.
#[derive(Debug, Clone, Serialize)]
pub struct Tried {
    /// `None` for a fault that has no size.
    pub value: Option<f64>,
    pub purpose: Purpose,
    pub effect: Effect,
    #[serde(flatten)]
    pub result: AttemptResult,
}

impl Tried {
    /// `broke after 12s: load-balancer-pending`
    pub fn told(&self) -> String {
        let took = span::seconds(self.result.seconds);
        match self.effect {
            Effect::Survived => format!("survived, in {took}"),
            Effect::Broke => format!("broke after {took}: {}", self.result.class()),
            Effect::NotHit if self.result.verdict == Verdict::Failed => {
                format!("no evidence: it failed before the fault hit: {}", self.result.summary())
            }
            Effect::NotHit | Effect::Error => format!("no evidence: {}", self.result.summary()),
        }
    }
}

/// What to try: a scenario, with one key of it at a value.
pub struct Setting<'a> {
    pub scenario: &'a Scenario,
    pub varied: Option<(Axis, f64)>,
    pub purpose: Purpose,
    pub number: u32,
}

pub struct Reading {
    pub tried: Tried,
    pub attempt: Attempt,
    /// For the bracket, when a key was varied.
    pub sample: Option<Sample>,
}

pub async fn baseline(session: &mut Session, suite: &Suite) -> Attempt {
    let scenario = &suite.scenarios[0];
    session.report.on(Event::ScenarioStarted { suite: &suite.name, scenario: &scenario.name, attempts: 1 });
    session.options.recovery = false;
    session.attempt(suite, scenario, 1).await
}

/// The exit code when the baseline did not pass. A known failure is no news, and leaves nothing to search.
pub fn baseline_exit(suite: &Suite, baseline: &AttemptResult) -> Exit {
    let known = suite.scenarios[0].known_failure.is_some_and(|known| baseline.answers_to(&known.into()));
    if baseline.verdict == Verdict::Failed && !known { Exit::Failed } else { Exit::NoVerdict }
}

pub async fn attempt(session: &mut Session, suite: &Suite, setting: Setting<'_>) -> Reading {
    let Setting { scenario, varied, purpose, number } = setting;
    let (mut scenario, mut title) = (scenario.clone(), scenario.name.clone());
    if let Some((axis, value)) = varied {
        scenario.faults = axis.faults_at(&scenario.faults, value);
        title += &format!(", {} {}", axis.key, axis.key.unit().show(value));
    }
    session.report.on(Event::ScenarioStarted { suite: &suite.name, scenario: &title, attempts: 1 });
    let attempt = session.attempt(suite, &scenario, number).await;

    let result = &attempt.result;
    let judged = varied.map_or(Some(0), |(axis, value)| (!axis.is_off(value)).then_some(axis.fault));
    let effect = effect(result, judged);
    let sample = varied.map(|(axis, value)| {
        let fault = judged.filter(|_| effect == Effect::Broke).map(|index| &scenario.faults[index]);
        Sample { value, purpose, effect, hint: fault.and_then(|fault| hint(result, fault, axis.key, value)) }
    });
    let result = AttemptResult { timeline: Vec::new(), ..result.clone() };
    let tried = Tried { value: varied.map(|(_, value)| value), purpose, effect, result };
    session.report.on(Event::Notice(&format!("{title}: {}", tried.told())));
    Reading { tried, attempt, sample }
}

/// A failure counts only if the fault in question had hit by then.
fn effect(result: &AttemptResult, fault: Option<usize>) -> Effect {
    let hit = fault.is_none_or(|index| result.faults.get(index).is_some_and(|fault| fault.hits > 0));
    match result.verdict {
        Verdict::Passed => Effect::Survived,
        Verdict::Failed if hit => Effect::Broke,
        Verdict::Failed | Verdict::Inconclusive => Effect::NotHit,
        _ => Effect::Error,
    }
}

/// How long the install bore the fault.
fn hint(result: &AttemptResult, fault: &Fault, key: Key, value: f64) -> Option<f64> {
    let deadline = result.diagnosis.as_ref().and_then(|diagnosis| diagnosis.deadline.as_ref());
    let mut moments = result.timeline.iter().filter(|it| it.source == Source::Fault && it.subject == fault.kind.name());
    let first_hit = moments.find(|moment| moment.until.is_none());
    let since_hit = first_hit.map(|hit| deadline.and_then(|it| it.at).unwrap_or(result.seconds) - hit.at);
    // `for` counts from the first hit, and `delay` from the birth of each Service or pull.
    let waited = deadline.and_then(|it| it.waited).filter(|_| key == Key::Delay);
    let borne = waited.or(since_hit).filter(|borne| key.unit() == Unit::Seconds && *borne < value);
    // A pod that does not retry fails at its first request, however long it takes anyone to notice.
    borne.or((key == Key::For && matches!(fault.kind, FaultKind::BusyApiServer(_))).then_some(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use unkind_core::diagnose::Class;
    use unkind_core::results::made_up;

    #[test]
    fn a_failure_before_the_varied_fault_hit_is_no_evidence() {
        let mut failed = made_up::failure(Class::LoadBalancerPending);
        assert_eq!(effect(&failed, Some(0)), Effect::Broke);
        failed.faults[0].hits = 0;
        assert_eq!((effect(&failed, Some(0)), effect(&failed, None)), (Effect::NotHit, Effect::Broke));
    }
}
