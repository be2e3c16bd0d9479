//! One probe and its attempts: what they show so far, and which attempt it wants next.

use super::at_base::Shown;
use super::probe::Probe;
use super::rating::{Flaw, Rating, Sign, fingerprint};
use crate::bisect::Bracket;
use crate::key::{Key, Unit};
use crate::results::{AttemptResult, BisectOutcome, Family, Impact, ProbeResult, Purpose, Recovery, Status};

/// Of a flaw that has no size. Two must show it, unless one proves it. One more is made if it has to run alone.
const MOST_ATTEMPTS: usize = 3;

pub struct ProbeCase {
    pub probe: Probe,
    pub family: Family,
    /// Its place among the targets, and that of its survey among the target's.
    pub target: usize,
    pub survey: usize,
    pub sightings: Vec<Sighting>,
    pub bracket: Option<Bracket>,
    /// What a pack showed that had it among the suspects.
    pub suspicion: Option<Flaw>,
}

/// What one attempt showed of it.
pub struct Sighting {
    pub result: AttemptResult,
    pub rating: Rating,
    /// No other probe was in the attempt.
    pub is_solo: bool,
    /// Our own load, or haste, may be why it went wrong.
    pub is_doubtful: bool,
    /// The suite that failed, as a file.
    pub suite: Option<String>,
    /// The same, to run again.
    pub shown: Option<Shown>,
}

impl Sighting {
    /// Whether a suite failed, and not for our own load.
    fn is_firm(&self) -> bool {
        !self.is_doubtful && self.rating.flaw().is_some_and(|flaw| flaw.sign != Sign::Warning)
    }
}

impl ProbeCase {
    pub fn new(probe: Probe, family: Family, target: usize, survey: usize) -> Self {
        Self { bracket: probe.bracket(), probe, family, target, survey, sightings: Vec::new(), suspicion: None }
    }

    fn flawed(&self) -> impl Iterator<Item = (&Sighting, &Flaw)> {
        self.sightings.iter().filter_map(|sighting| Some((sighting, sighting.rating.flaw()?)))
    }

    /// The firmest, and of those the worst, in the smallest suite.
    fn worst(&self) -> Option<(&Sighting, &Flaw)> {
        self.flawed().min_by_key(|(sighting, flaw)| (!sighting.is_firm(), flaw.impact, !sighting.is_solo))
    }

    pub fn flaw(&self) -> Option<&Flaw> {
        self.worst().filter(|_| !self.is_cleared()).map(|(_, flaw)| flaw)
    }

    /// Of a finding that is confirmed: its fingerprint, and the suite that shows it.
    pub fn shown(&self) -> Option<(String, &Shown)> {
        let (sighting, flaw) = self.worst().filter(|_| self.status() == Status::Finding && self.is_confirmed())?;
        Some((fingerprint(&flaw.class, &flaw.identity), sighting.shown.as_ref()?))
    }

    fn has_passed(&self) -> bool {
        self.sightings.iter().any(|sighting| matches!(sighting.rating, Rating::Sound(_)))
    }

    /// Whether the attempt that it is having, or is to have next, is its short first one.
    pub fn is_at_its_glance(&self) -> bool {
        self.probe.starts_with_a_glance && self.sightings.is_empty()
    }

    /// Its own suite has failed, with proof or not for the first time. A fault with a size is repeated as it is bisected.
    pub fn is_confirmed(&self) -> bool {
        let seen = self.flawed().count() + usize::from(self.suspicion.is_some() || self.bracket.is_some());
        let is_proven = self.flawed().any(|(_, flaw)| flaw.is_proven);
        (seen >= 2 || is_proven) && self.sightings.iter().any(|sighting| sighting.is_solo && sighting.is_firm())
    }

    /// Whether a pass has shown the failures to come from our own load. Requests are dropped only now and then.
    fn is_cleared(&self) -> bool {
        let is_ours = |(sighting, flaw): (&Sighting, &Flaw)| sighting.is_doubtful && !flaw.is_downtime();
        self.has_passed() && self.flawed().all(is_ours)
    }

    /// Whether other probes can build on its steps.
    pub fn went_through(&self) -> bool {
        self.has_passed() || self.flawed().any(|(_, flaw)| flaw.sign == Sign::Unmet || is_only_noted(flaw))
    }

    /// The machine is often calm the second time, and a job that runs alone keeps all others idle.
    pub fn must_run_alone(&self) -> bool {
        let doubts = self.flawed().filter(|(sighting, _)| sighting.is_doubtful).count();
        let has_one_chance = self.flaw().is_some_and(|flaw| flaw.is_downtime() || flaw.impact == Impact::Minor);
        let most = if has_one_chance || self.bracket.is_some() { 0 } else { 1 };
        doubts > most && !self.is_confirmed()
    }

    /// The size and the purpose of its next attempt, if it wants one.
    pub fn next(&self) -> Option<(Option<f64>, Purpose)> {
        let (count, harsh) = (self.sightings.len(), self.bracket.as_ref().map(|bracket| bracket.harsh));
        let Some(last) = self.sightings.last() else { return Some((harsh, Purpose::Search)) };
        let Some((sighting, flaw)) = self.worst().filter(|_| !self.is_cleared()) else {
            return match &last.rating {
                Rating::Error if count < 2 => Some((harsh, Purpose::Search)),
                Rating::NotTried(_) if count < 2 && self.probe.starts_with_a_glance => Some((harsh, Purpose::Search)),
                Rating::Limit { timeout: Some(timeout), .. } if count < 2 => self.well_inside(*timeout),
                _ => None,
            };
        };
        let again = Some((sighting.result.setting.and_then(|setting| setting.value), Purpose::Confirmation));
        match &self.bracket {
            _ if flaw.impact == Impact::Minor => {
                again.filter(|_| sighting.is_doubtful && flaw.sign == Sign::Failure && count < 2)
            }
            _ if !self.is_confirmed() => again.filter(|_| count < MOST_ATTEMPTS + usize::from(self.must_run_alone())),
            Some(bracket) => bracket.next().map(|(value, purpose)| (Some(value), purpose)),
            None => None,
        }
    }

    /// A timeout that ran out may hide something that gave up for good long before it.
    fn well_inside(&self, timeout: f64) -> Option<(Option<f64>, Purpose)> {
        let size = self.probe.size.filter(|size| size.key == Key::Delay)?;
        let delay = (timeout / size.weight / 2.0).floor();
        (1.0..size.high).contains(&delay).then_some((Some(delay), Purpose::Search))
    }

    pub fn recovery(&self) -> Option<Recovery> {
        self.sightings.iter().find_map(|sighting| sighting.result.recovery)
    }

    /// The first limit, or else the last attempt.
    fn deciding(&self) -> Option<&Sighting> {
        let limit = self.sightings.iter().find(|sighting| matches!(sighting.rating, Rating::Limit { .. }));
        limit.or(self.sightings.last())
    }

    pub fn status(&self) -> Status {
        match (self.flaw(), self.deciding().map(|sighting| &sighting.rating)) {
            (Some(flaw), _) if flaw.impact == Impact::Minor => Status::Warning,
            (Some(_), _) if self.is_confirmed() => Status::Finding,
            (Some(_), _) if self.has_passed() => Status::Warning,
            // The budget ended first, and nothing speaks against it.
            (Some(_), _) if self.sightings.iter().any(Sighting::is_firm) => Status::Finding,
            (Some(_), _) | (_, Some(Rating::Error)) => Status::Error,
            (_, Some(Rating::Sound(_) | Rating::Flaw(_))) => Status::Survives,
            (_, Some(Rating::Limit { .. })) => Status::Limit,
            (_, Some(Rating::NotHit)) => Status::NotHit,
            (_, None) if self.suspicion.as_ref().is_some_and(|flaw| flaw.impact != Impact::Minor) => Status::Error,
            (_, Some(Rating::NotTried(_)) | None) => Status::NotTried,
        }
    }

    /// `untried` says why it has had no attempt, if so.
    pub fn row(&self, untried: &str) -> ProbeResult {
        let (probe, status, bracket) = (&self.probe, self.status(), self.bracket.as_ref());
        let fault = probe.fault.as_ref().map_or("none", |fault| fault.kind.name());
        let mut row = ProbeResult {
            family: Some(self.family),
            recovery: self.recovery(),
            key: probe.size.map(|size| size.key),
            unit: probe.size.map(|size| size.key.unit()),
            severity: bracket.map(|bracket| bracket.harsh),
            survives: bracket.and_then(Bracket::survives),
            breaks: bracket.and_then(Bracket::breaks),
            values: probe.values.clone(),
            attempts: self.sightings.iter().map(with_its_cure).collect(),
            ..ProbeResult::new(&probe.name, &probe.title, fault, status, self.summary(untried))
        };
        if let Some((sighting, flaw)) = self.worst().filter(|_| !self.is_cleared()) {
            row.class = Some(flaw.class.clone());
            row.impact = Some(if status == Status::Warning { Impact::Minor } else { flaw.impact });
            row.cure = Some(flaw.cure.clone());
            row.fingerprint = Some(fingerprint(&flaw.class, &flaw.identity));
            // A suite is saved only if it can be expected to fail again.
            let may_be_chance = self.has_passed() || flaw.is_downtime() || sighting.is_doubtful;
            row.suite = sighting.suite.clone().filter(|_| status == Status::Finding || !may_be_chance);
        } else if matches!(status, Status::Limit | Status::Error) {
            let class = self.deciding().map(|sighting| sighting.result.class().clone());
            row.class = class.or_else(|| Some(self.suspicion.as_ref()?.class.clone()));
        }
        row
    }

    fn summary(&self, untried: &str) -> String {
        let sized =
            |end: fn(&Bracket) -> Option<f64>| self.bracket.as_ref().and_then(|its| Some(size(its.unit, end(its)?)));
        match (self.flaw(), self.deciding()) {
            (Some(flaw), _) => {
                self.edge().unwrap_or_else(|| flaw.summary.trim_end_matches('.').to_owned() + &self.doubt(flaw))
            }
            (None, Some(Sighting { rating, result, .. })) => match rating {
                Rating::Sound(words) => {
                    sized(Bracket::survives).map_or(words.clone(), |size| format!("survives {size}"))
                }
                Rating::NotTried(words) => words.clone(),
                Rating::Limit { reason, .. } => reason.clone(),
                _ => result.effect_in_words(),
            },
            (None, None) => match &self.suspicion {
                Some(flaw) => format!("{untried}, after it had failed together with others: {}", flaw.summary),
                None => untried.into(),
            },
        }
    }

    /// Where a fault with a size breaks the install.
    fn edge(&self) -> Option<String> {
        let bracket = self.bracket.as_ref()?;
        let breaks = size(bracket.unit, bracket.breaks()?);
        Some(match bracket.outcome() {
            BisectOutcome::EverythingBreaks if self.probe.size?.key == Key::For => {
                "breaks at the first failed request".into()
            }
            BisectOutcome::Noisy | BisectOutcome::NotMonotonic => format!("breaks at {breaks}, though not every time"),
            BisectOutcome::Inconclusive => format!("breaks at {breaks} or sooner"),
            _ => format!("breaks at {breaks}; real clusters reach {}", size(bracket.unit, bracket.harsh)),
        })
    }

    fn doubt(&self, flaw: &Flaw) -> String {
        match (self.flawed().count(), self.sightings.len()) {
            (shown, tried) if shown < tried => format!(" (in {shown} of {tried} attempts)"),
            _ if flaw.impact == Impact::Minor || self.is_confirmed() => String::new(),
            (1, _) => " (seen once, and not confirmed)".into(),
            _ => " (seen only on a busy machine, and not confirmed)".into(),
        }
    }
}

fn is_only_noted(flaw: &Flaw) -> bool {
    flaw.sign == Sign::Warning && flaw.impact == Impact::Minor
}

fn with_its_cure(sighting: &Sighting) -> AttemptResult {
    let mut result = sighting.result.clone();
    if let Some((diagnosis, flaw)) = result.diagnosis.as_mut().zip(sighting.rating.flaw()) {
        diagnosis.advice.clone_from(&flaw.cure);
        diagnosis.summary = format!("{}.", flaw.summary.trim_end_matches('.'));
    }
    result
}

/// `60s`, `0.25 CPUs`
fn size(unit: Unit, value: f64) -> String {
    if unit == Unit::Cpus { format!("{value} CPUs") } else { format!("{value}s") }
}
