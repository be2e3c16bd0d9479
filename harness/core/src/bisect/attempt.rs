//! The attempt that a search asks for, and what its result shows.

use super::axis::Axis;
use super::bracket::BracketSample;
use crate::evidence::MomentSource;
use crate::key::{Key, Unit};
use crate::results::{self, AttemptResult, Effect, Purpose, Results, SearchHead, SearchSetting, Verdict};
use crate::suite::{BASELINE, Fault, FaultKind, Scenario, Suite};

#[derive(Debug, Clone)]
pub struct NextAttempt {
    pub suite: Suite,
    /// With the varied key at its value.
    pub scenario: Scenario,
    pub number: u32,
    pub recovery: bool,
    pub fail_early: bool,
    /// Nothing may run beside it.
    pub alone: bool,
    pub(crate) varied: Option<(Axis, f64)>,
    pub(crate) purpose: Purpose,
}

impl NextAttempt {
    pub(crate) fn baseline(suite: &Suite) -> Self {
        Self::new(suite, &suite.scenarios[0], None, Purpose::Search, 1)
    }

    pub(crate) fn new(
        suite: &Suite,
        scenario: &Scenario,
        varied: Option<(Axis, f64)>,
        purpose: Purpose,
        number: u32,
    ) -> Self {
        let mut scenario = scenario.clone();
        if let Some((axis, value)) = varied {
            scenario.faults = axis.faults_at(&scenario.faults, value);
        }
        let (suite, alone) = (suite.clone(), scenario.needs_the_machine());
        Self { suite, scenario, number, recovery: false, fail_early: false, alone, varied, purpose }
    }

    pub fn is_baseline(&self) -> bool {
        self.scenario.name == BASELINE
    }

    /// `slow-lb, delay 24s`
    pub fn title(&self) -> String {
        match self.varied {
            Some((axis, value)) => format!("{}, {} {}", self.scenario.name, axis.key, axis.key.unit().show(value)),
            None => self.scenario.name.clone(),
        }
    }

    /// What the result shows of the fault. A baseline's has no setting.
    pub fn setting(&self, result: &AttemptResult) -> Option<SearchSetting> {
        let effect = effect(result, self.fault_in_question());
        let applied = self.applied(result).filter(|_| effect == Effect::Survived);
        let value = self.varied.map(|(_, value)| value);
        (!self.is_baseline()).then_some(SearchSetting { value, applied, purpose: self.purpose, effect })
    }

    /// For the bracket, when a key was varied.
    pub(crate) fn sample(&self, result: &AttemptResult) -> Option<BracketSample> {
        let ((axis, value), SearchSetting { applied, purpose, effect, .. }) = (self.varied?, result.setting?);
        let broke_it = self.fault_in_question().filter(|_| effect == Effect::Broke);
        let hint = broke_it.and_then(|index| hint(result, &self.scenario.faults[index], axis.key, value));
        Some(BracketSample { value: applied.unwrap_or(value), purpose, effect, hint, fell_short: applied.is_some() })
    }

    fn fault_in_question(&self) -> Option<usize> {
        match self.varied {
            Some((axis, value)) => (!axis.is_off(value)).then_some(axis.fault),
            None => (!self.scenario.faults.is_empty()).then_some(0),
        }
    }

    /// The time that the install met, where the fault or the attempt ended before the varied time was over.
    fn applied(&self, result: &AttemptResult) -> Option<f64> {
        let (_, value) = self.varied.filter(|(axis, _)| axis.key.unit() == Unit::Seconds)?;
        let index = self.fault_in_question()?;
        let lasts = self.scenario.faults[index].lasts.map(|lasts| lasts.as_secs_f64());
        let ends = [lasts, result.faults.get(index)?.lasted, Some(result.seconds)];
        let first = ends.into_iter().flatten().fold(f64::INFINITY, f64::min);
        (first < value).then(|| (first * 10.0).floor() / 10.0)
    }
}

/// The start of a search's file. `run` has what the session knows: the leg, the seed, and whether it has finished.
pub(crate) fn head(run: &Results, suite: &Suite, baseline: Option<&AttemptResult>, summary: String) -> SearchHead {
    SearchHead {
        version: results::VERSION,
        run_id: run.run_id.clone(),
        suite: suite.name.clone(),
        file: suite.file.to_string_lossy().into_owned(),
        line: suite.scenarios[0].line,
        leg: run.leg.clone(),
        shard: run.shard,
        seed: run.seed,
        started: run.started,
        unfinished: run.unfinished,
        summary,
        known_failure: suite.scenarios[0].known_failure.map(Into::into),
        baseline: baseline.cloned(),
    }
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
    let mut moments = result
        .timeline
        .iter()
        .filter(|moment| moment.source == MomentSource::Fault && moment.subject == fault.kind.name());
    let first_hit = moments.find(|moment| moment.until.is_none());
    let since_hit = first_hit.map(|hit| deadline.and_then(|deadline| deadline.at).unwrap_or(result.seconds) - hit.at);
    // `for` counts from the first hit, and `delay` from the birth of each Service or pull.
    let waited = deadline.and_then(|deadline| deadline.waited).filter(|_| key == Key::Delay);
    let borne = waited.or(since_hit).filter(|borne| key.unit() == Unit::Seconds && *borne < value);
    // A pod that does not retry fails at its first request, however long it takes anyone to notice.
    borne.or((key == Key::For && matches!(fault.kind, FaultKind::BusyApiServer(_))).then_some(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::class::Class;
    use crate::results::made_up;

    #[test]
    fn a_failure_before_the_varied_fault_hit_is_no_evidence() {
        let mut failed = made_up::failure(Class::LoadBalancerPending);
        assert_eq!(effect(&failed, Some(0)), Effect::Broke);
        failed.faults[0].hits = 0;
        assert_eq!((effect(&failed, Some(0)), effect(&failed, None)), (Effect::NotHit, Effect::Broke));
    }
}
