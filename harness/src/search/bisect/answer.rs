//! What a bisection found: as text, JSON, JUnit and an exit code.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::Bisection;
use crate::report::{junit, replace, text};
use crate::search::axis::{Key, Unit};
use crate::search::bench::{Tried, baseline_exit};
use crate::search::bracket::{Bracket, Effect, MOST_ATTEMPTS, Outcome};
use unkind_core::results::{AttemptResult, Exit, Leg, ResultClass, Results, Verdict};

#[derive(Serialize)]
pub struct Answer {
    version: u32,
    suite: String,
    scenario: String,
    leg: Leg,
    seed: u64,
    fault: &'static str,
    key: Key,
    unit: Unit,
    outcome: Outcome,
    survives: Option<f64>,
    breaks: Option<f64>,
    class: Option<ResultClass>,
    confirmed: bool,
    summary: String,
    require: Option<Requirement>,
    baseline: Option<AttemptResult>,
    attempts: Vec<Tried>,
    #[serde(skip)]
    pub exit: Exit,
    #[serde(skip)]
    started: Option<jiff::Timestamp>,
    #[serde(skip)]
    out: PathBuf,
}

#[derive(Serialize)]
struct Requirement {
    value: f64,
    /// `None` when no attempt showed it either way.
    met: Option<bool>,
}

impl Answer {
    pub fn of(bisection: Bisection, results: &Results, out: &Path) -> Self {
        let Bisection { suite, scenario, axis, bracket, baseline, attempts } = bisection;
        let require = bracket.required.map(|value| Requirement { value, met: bracket.meets(value) });
        let bad_baseline = baseline.as_ref().filter(|baseline| baseline.verdict != Verdict::Passed);
        let exit = match (bad_baseline, require.as_ref().map(|it| it.met)) {
            (Some(baseline), _) => baseline_exit(&suite, baseline),
            (_, Some(Some(false))) => Exit::Failed,
            (_, Some(Some(true))) => Exit::Ok,
            (_, None) if bracket.outcome() != Outcome::Inconclusive => Exit::Ok,
            _ => Exit::NoVerdict,
        };
        let summary = match bad_baseline {
            Some(_) => "the baseline did not pass, so there is nothing to search".into(),
            None => summary(&bracket, attempts.last()),
        };
        let mut answer = Self {
            version: crate::search::VERSION,
            leg: results.leg.clone(),
            seed: results.seed,
            fault: scenario.faults[axis.fault].kind.name(),
            suite: suite.name,
            scenario: scenario.name,
            key: axis.key,
            unit: bracket.unit,
            outcome: bracket.outcome(),
            survives: bracket.survives(),
            breaks: bracket.breaks(),
            class: None,
            confirmed: bracket.is_confirmed(),
            summary,
            require,
            baseline,
            attempts,
            exit,
            started: results.started,
            out: out.into(),
        };
        answer.class = answer.witness().and_then(|witness| witness.class.clone());
        answer
    }

    /// The failure to show: the baseline's, or the first of the commonest class. A cause outranks a symptom: near
    /// the edge, it can clear in the moment that the installer takes to exit.
    fn witness(&self) -> Option<&AttemptResult> {
        let broken = || self.attempts.iter().filter(|it| it.effect == Effect::Broke).map(|it| &it.result);
        let commonest = broken().rev().max_by_key(|one| {
            let is_cause = one.diagnosis.as_ref().is_some_and(|diagnosis| diagnosis.class.is_cause());
            (is_cause, broken().filter(|other| other.class == one.class).count())
        });
        self.baseline.as_ref().filter(|baseline| baseline.verdict != Verdict::Passed).or(commonest)
    }

    fn requirement(&self) -> Option<String> {
        let Requirement { value, met } = self.require.as_ref()?;
        let verdict = met.map_or("not shown either way", |met| if met { "met" } else { "NOT MET" });
        Some(format!("{} {} is required: {verdict}", self.key, self.unit.show(*value)))
    }

    pub fn text(&self) -> String {
        let mut lines = vec![format!("{} / {}, {}: {}", self.suite, self.scenario, self.key, self.summary)];
        if let Some(witness) = self.witness() {
            lines.push(format!("  {}: {}", witness.class(), witness.summary()));
            lines.extend(witness.diagnosis.iter().map(|diagnosis| format!("  Fix:      {}", diagnosis.advice)));
            lines.extend(witness.evidence.iter().map(|it| format!("  Evidence: {}", self.out.join(it).display())));
        }
        if !self.attempts.is_empty() {
            lines.push(format!(
                "  {} on {}, seed {}:",
                text::count(self.attempts.len(), "attempt"),
                self.leg.name,
                self.seed
            ));
        }
        lines.extend(self.attempts.iter().map(|tried| {
            format!("  {:>9}  {:<12}  {}", self.unit.show(tried.value.unwrap_or_default()), tried.purpose, tried.told())
        }));
        lines.extend(self.requirement());
        lines.iter().map(|line| text::line(line)).collect::<Vec<_>>().join("\n")
    }

    pub fn write(&self) -> Result<()> {
        let label = self.leg.label(None);
        replace(&self.out.join(format!("bisect_{label}.json")), &serde_json::to_vec_pretty(self)?)?;
        let (name, seeds) = (junit::suite_name(&format!("{} bisect", self.suite), &self.leg), vec![self.seed]);
        let suite = junit::Suite { name, seeds, started: self.started, cases: vec![self.case()] };
        replace(&self.out.join(format!("junit_bisect_{label}.xml")), &junit::document(&[suite])?)
    }

    fn case(&self) -> junit::Case {
        let last = self.attempts.last();
        let error =
            last.map(|tried| &tried.result).or(self.baseline.as_ref()).filter(|it| it.verdict == Verdict::Error);
        let (verdict, class) = match self.exit {
            Exit::Ok => (Verdict::Passed, self.outcome.to_string()),
            Exit::Failed => (Verdict::Failed, self.class.clone().map(String::from).unwrap_or_default()),
            _ if self.attempts.iter().any(|it| it.effect == Effect::NotHit) && error.is_none() => {
                (Verdict::Inconclusive, ResultClass::FaultNotHit.into())
            }
            _ => (Verdict::Error, error.map_or(&ResultClass::Harness, AttemptResult::class).to_string()),
        };
        let requirement = self.requirement().map(|it| format!("; {it}")).unwrap_or_default();
        junit::Case {
            name: format!("{} {}", self.scenario, self.key),
            seconds: self.attempts.iter().map(|tried| tried.result.seconds).sum(),
            verdict,
            message: format!("{class}: {}{requirement}", self.summary),
            body: format!("{class}\n{}", self.text()),
            output: self.witness().and_then(|witness| witness.output.clone()).unwrap_or_default(),
            class,
        }
    }
}

fn summary(bracket: &Bracket, last: Option<&Tried>) -> String {
    let show = |value: Option<f64>| bracket.unit.show(value.unwrap_or_default());
    let (survives, breaks) = (bracket.survives(), bracket.breaks());
    let ends = [
        survives.map(|_| format!("survives {}", show(survives))),
        breaks.map(|_| format!("breaks at {}", show(breaks))),
    ];
    let ends = ends.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let unconfirmed = if bracket.is_confirmed() { "" } else { " (not confirmed)" };
    match bracket.outcome() {
        Outcome::Found => format!("{ends}{unconfirmed}"),
        Outcome::NothingBreaks => format!("nothing in the range breaks it: {ends}{unconfirmed}"),
        Outcome::EverythingBreaks => format!("everything in the range breaks it: {ends}{unconfirmed}"),
        Outcome::Noisy => {
            format!("noisy: it both passed and failed at {}; at worst it {ends}", show(bracket.wavering()))
        }
        Outcome::NotMonotonic => format!("not monotonic: {ends}, yet survives {}", show(bracket.survived_beyond())),
        Outcome::Inconclusive => {
            let why = match last.map(|tried| tried.effect) {
                _ if bracket.next().is_some() => "the search was interrupted".into(),
                _ if bracket.samples.len() >= MOST_ATTEMPTS => {
                    format!("a search makes at most {MOST_ATTEMPTS} attempts")
                }
                Some(Effect::Error) => "two attempts in a row ended in an error".into(),
                _ if ends.is_empty() => "the fault never hit".into(),
                _ => "the fault did not hit at the values just short of that".to_owned(),
            };
            if ends.is_empty() { format!("inconclusive: {why}") } else { format!("inconclusive: {ends}, but {why}") }
        }
    }
}
