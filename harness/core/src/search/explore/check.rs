//! One thing that is tried as it is, with no size to search for, and tried again if it shows a flaw.

use super::judge::{Flaw, Judgement};
use super::risk::Risk;
use super::survey::Survey;
use crate::class::Class;
use crate::results::{AttemptResult, Impact, ProbeResult, Purpose, ResultClass, Status};
use crate::search::NextAttempt;
use crate::suite::{Fault, Scenario, Suite};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CheckKind {
    /// The baseline itself, for its warnings.
    Defaults,
    LifeCycle,
    ReuseValues,
    Drain,
    Tests,
    Values,
    Switch(Risk),
    /// One API call fails once.
    Call,
}

pub struct Check {
    /// Of its scenario: `values-ha`.
    pub name: String,
    /// For people: `with ci/ha-values.yaml`.
    pub title: String,
    pub kind: CheckKind,
    pub suite: Suite,
    pub faults: Vec<Fault>,
    /// The `--set` that it adds.
    pub values: Vec<String>,
    /// Whether faults that the baseline gives nothing to hit are tried on its steps.
    pub brings_probes: bool,
    /// It waits for the check at this place, and is left out if that one has said all.
    pub follows: Option<usize>,
    /// It is tried only when all else has been.
    pub is_long_shot: bool,
    pub survey: Survey,
    pub tries: Vec<Try>,
    pub is_underway: bool,
    /// The name of an earlier check that showed the same flaw.
    pub same_as: Option<String>,
    /// Why it gets no more attempts.
    pub stopped: Option<String>,
}

pub struct Try {
    pub result: AttemptResult,
    pub judgement: Judgement,
    /// Our own load may be why it went wrong.
    pub is_doubtful: bool,
}

impl Try {
    fn with_its_cure(&self) -> AttemptResult {
        let mut result = self.result.clone();
        if let (Some(diagnosis), Judgement::Flaw(flaw)) = (&mut result.diagnosis, &self.judgement) {
            diagnosis.advice.clone_from(&flaw.cure);
        }
        result
    }
}

impl Check {
    pub fn new(name: &str, title: &str, kind: CheckKind, suite: Suite) -> Self {
        let (faults, values, follows, survey, tries, same_as, stopped) = Default::default();
        Self {
            name: name.into(),
            title: title.into(),
            kind,
            suite,
            faults,
            values,
            brings_probes: false,
            follows,
            is_long_shot: false,
            survey,
            tries,
            is_underway: false,
            same_as,
            stopped,
        }
    }

    fn flaws(&self) -> impl Iterator<Item = (&Try, &Flaw)> {
        self.tries
            .iter()
            .filter_map(|it| if let Judgement::Flaw(flaw) = &it.judgement { Some((it, flaw)) } else { None })
    }

    /// One that our own load cannot have caused, or else the first.
    pub fn flaw(&self) -> Option<&Flaw> {
        self.flaws().min_by_key(|(it, _)| it.is_doubtful).map(|(_, flaw)| flaw)
    }

    fn has_passed(&self) -> bool {
        self.tries.iter().any(|it| matches!(it.judgement, Judgement::Sound(_)))
    }

    fn is_confirmed(&self) -> bool {
        self.flaws().count() >= 2 && self.flaws().any(|(it, _)| !it.is_doubtful)
    }

    /// Whether a pass has shown the flaw to come from our own load, or from not waiting long enough.
    fn is_cleared(&self) -> bool {
        let is_explained = |(it, flaw): (&Try, &Flaw)| {
            self.kind == CheckKind::Call || (it.is_doubtful && flaw.class != Class::Downtime.into())
        };
        self.has_passed() && !self.is_confirmed() && self.flaws().all(is_explained)
    }

    pub fn wants_attempt(&self) -> bool {
        let Some(last) = self.tries.last() else { return self.stopped.is_none() };
        let is_open = match self.flaws().next() {
            _ if self.same_as.is_some() || self.is_confirmed() || self.is_cleared() => false,
            Some((it, flaw)) if flaw.impact == Impact::Minor => {
                it.is_doubtful && flaw.class != Class::Downtime.into() && self.tries.len() < 2
            }
            Some(_) => self.tries.len() < 3,
            None => (last.is_doubtful || last.judgement == Judgement::Error) && self.tries.len() < 2,
        };
        is_open && self.stopped.is_none()
    }

    pub fn must_run_alone(&self) -> bool {
        !self.tries.is_empty() && self.tries.iter().any(|it| it.is_doubtful)
    }

    pub fn next_attempt(&self) -> NextAttempt {
        let scenario =
            Scenario { name: self.name.clone(), faults: self.faults.clone(), ..self.suite.scenarios[0].clone() };
        let purpose = if self.tries.is_empty() { Purpose::Search } else { Purpose::Confirmation };
        let next = NextAttempt::new(&self.suite, &scenario, None, purpose, self.tries.len() as u32 + 1);
        NextAttempt { alone: self.must_run_alone(), ..next }
    }

    pub fn status(&self) -> Status {
        match (self.flaw(), self.tries.last().map(|it| &it.judgement)) {
            _ if self.is_cleared() => Status::Survives,
            (Some(flaw), _) if flaw.impact == Impact::Minor || self.same_as.is_some() => Status::Warning,
            (Some(_), _) if self.is_confirmed() => Status::Finding,
            // The budget ended first, and nothing speaks against it.
            (Some(_), _) if !self.has_passed() && self.flaws().any(|(it, _)| !it.is_doubtful) => match self.kind {
                CheckKind::Call => Status::Warning,
                _ => Status::Finding,
            },
            (Some(_), _) => Status::Warning,
            (None, Some(Judgement::Error)) => Status::Error,
            (None, _) => Status::NotTried,
        }
    }

    pub fn result(&self) -> ProbeResult {
        let (status, last) = (self.status(), self.tries.last());
        let flaw = self.flaw().filter(|_| status != Status::Survives);
        let summary = match (flaw, last.map(|it| &it.judgement)) {
            (Some(flaw), _) => {
                let (shown, tried) = (self.flaws().count(), self.tries.len());
                let doubt = match &self.same_as {
                    Some(_) => String::new(),
                    None if shown < tried => format!(" (in {shown} of {tried} attempts)"),
                    None if !self.is_confirmed() && (flaw.impact != Impact::Minor || self.stopped.is_some()) => {
                        " (seen once, and not confirmed)".into()
                    }
                    None => String::new(),
                };
                let same = self.same_as.as_ref().map(|other| format!("as in {other}: ")).unwrap_or_default();
                format!("{same}{}{doubt}", flaw.summary.trim_end_matches('.'))
            }
            (None, Some(Judgement::Sound(words) | Judgement::NotTried(words))) => words.clone(),
            (None, Some(_)) => last.map(|it| it.result.effect_in_words()).unwrap_or_default(),
            (None, None) => self.stopped.clone().unwrap_or("interrupted".into()),
        };
        let error: Option<ResultClass> = last.filter(|_| status == Status::Error).map(|it| it.result.class().clone());
        ProbeResult {
            class: flaw.map(|flaw| flaw.class.clone()).or(error),
            impact: flaw.map(|flaw| if status == Status::Finding { flaw.impact } else { Impact::Minor }),
            cure: flaw.filter(|_| self.same_as.is_none()).map(|flaw| flaw.cure.clone()),
            values: self.values.clone(),
            attempts: self.tries.iter().map(Try::with_its_cure).collect(),
            ..ProbeResult::new(
                &self.name,
                &self.title,
                self.faults.first().map_or("none", |it| it.kind.name()),
                status,
                summary,
            )
        }
    }
}
