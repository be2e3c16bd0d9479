//! One probe, and all that its attempts have shown.

use super::limit::Limit;
use super::probe::Probe;
use crate::key::Key;
use crate::results::{AttemptResult, Effect, Purpose, Recovery, Status};
use crate::search::axis::Axis;
use crate::search::bracket::Bracket;

pub struct Progress {
    pub probe: Probe,
    /// Which variant it is tried on, if the first install gave it nothing to hit.
    pub variant: Option<usize>,
    pub scale: Option<(Axis, Bracket)>,
    pub attempts: Vec<AttemptResult>,
    /// Which of the attempts first showed a flaw.
    pub flaw: Option<usize>,
    pub limit: Option<Limit>,
    /// Why it gets no more attempts.
    pub stopped: Option<String>,
}

impl Progress {
    pub fn new(probe: Probe) -> Self {
        Self {
            scale: probe.scale(),
            probe,
            variant: None,
            attempts: Vec::new(),
            flaw: None,
            limit: None,
            stopped: None,
        }
    }

    pub fn status(&self) -> Status {
        match self.attempts.last().and_then(AttemptResult::effect) {
            _ if self.flaw.is_some() => Status::Finding,
            _ if self.limit.is_some() => Status::Limit,
            Some(Effect::Survived) => Status::Survives,
            Some(Effect::NotHit) => Status::NotHit,
            Some(Effect::Error) => Status::Error,
            // A failure that is neither a flaw nor a limit has outlasted only the time that was allowed it here.
            Some(Effect::Broke) | None => Status::NotTried,
        }
    }

    /// The value and the purpose of its next attempt, if it wants one.
    pub fn next(&self) -> Option<(Option<f64>, Purpose)> {
        let (bracket, tries) = (self.scale.as_ref().map(|(_, bracket)| bracket), self.attempts.len());
        match (self.status(), bracket) {
            _ if self.stopped.is_some() => None,
            (Status::NotTried | Status::Error, _) if tries < 2 => Some((bracket.map(|it| it.harsh), Purpose::Search)),
            (Status::Finding, Some(bracket)) => bracket.next().map(|(value, purpose)| (Some(value), purpose)),
            (Status::Finding, None) if self.flaw == Some(tries - 1) => Some((None, Purpose::Confirmation)),
            // A timeout that ran out may hide something that gave up for good long before it.
            (Status::Limit, Some(bracket)) if self.key() == Some(Key::Delay) => {
                let within = (self.limit.as_ref()?.timeout? / self.probe.waits / 2.0).floor();
                let untried = bracket.samples.iter().all(|sample| sample.value == bracket.harsh);
                (untried && (1.0..bracket.harsh).contains(&within)).then_some((Some(within), Purpose::Search))
            }
            _ => None,
        }
    }

    pub fn key(&self) -> Option<Key> {
        self.scale.as_ref().map(|(axis, _)| axis.key)
    }

    pub fn broken(&self) -> impl Iterator<Item = &AttemptResult> {
        self.attempts.iter().filter(|attempt| attempt.effect() == Some(Effect::Broke))
    }

    /// The first flaw, or else the first failure at a limit.
    pub fn failure(&self) -> Option<&AttemptResult> {
        self.flaw.map(|index| &self.attempts[index]).or_else(|| self.broken().next())
    }

    pub fn recovery(&self) -> Option<Recovery> {
        self.broken().find_map(|result| result.recovery)
    }
}
