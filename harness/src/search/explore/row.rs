//! One line of the tolerance card.

use std::path::Path;

use serde::Serialize;

use super::lead::{Lead, Status};
use super::probe::Odds;
use crate::report::junit;
use crate::search::axis::{Key, Unit};
use crate::search::bench::Tried;
use crate::search::bracket::{Bracket, Effect, Outcome};
use unkind_core::results::{AttemptResult, Recovery, ResultClass, Verdict};
use unkind_core::suite::{FaultKind, yaml_text};

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub title: String,
    fault: &'static str,
    pub status: Status,
    pub summary: String,
    pub class: Option<String>,
    recovery: Option<Recovery>,
    key: Option<Key>,
    unit: Option<Unit>,
    /// The size that real clusters reach.
    severity: Option<f64>,
    survives: Option<f64>,
    breaks: Option<f64>,
    /// For a finding: an item of `scenarios`.
    pub scenario: Option<String>,
    pub attempts: Vec<Tried>,
    #[serde(skip)]
    pub witness: Option<AttemptResult>,
    #[serde(skip)]
    pub bracket: Option<Bracket>,
}

impl Row {
    pub fn of(lead: Lead, has_grown: bool) -> Self {
        let (status, bracket) = (lead.status(), lead.scale.as_ref().map(|(_, bracket)| bracket.clone()));
        let last = lead.attempts.last().map(|tried| &tried.result);
        Self {
            fault: lead.probe.fault.kind.name(),
            status,
            summary: summary(&lead),
            class: lead
                .witness()
                .or(last.filter(|_| status == Status::Error))
                .and_then(|it| it.class.clone())
                .map(String::from),
            recovery: lead.recovery(),
            key: lead.key(),
            unit: lead.key().map(Key::unit),
            severity: bracket.as_ref().map(|bracket| bracket.harsh),
            survives: bracket.as_ref().and_then(Bracket::survives),
            breaks: bracket.as_ref().and_then(Bracket::breaks),
            scenario: (status == Status::Finding).then(|| scenario(&lead, has_grown)),
            witness: lead.witness().cloned(),
            bracket,
            name: lead.probe.name,
            title: lead.probe.title,
            attempts: lead.attempts,
        }
    }

    pub fn healing(&self) -> &'static str {
        self.recovery.map_or("", |recovery| match recovery {
            Recovery::ByItself => "heals by itself",
            Recovery::OnRetry => "heals on retry",
            Recovery::Never => "NEVER recovers",
        })
    }

    /// What broke, what to do about it, and the scenario that shows it. Evidence paths start at `out`.
    pub fn account(&self, out: &Path) -> String {
        let Some(witness) = &self.witness else { return String::new() };
        let mut lines = vec![format!("{}: {}", self.title, witness.summary())];
        lines.extend(witness.diagnosis.iter().map(|diagnosis| format!("  Fix:      {}", diagnosis.advice)));
        lines.extend(witness.evidence.iter().map(|folder| format!("  Evidence: {}", out.join(folder).display())));
        lines.extend(self.scenario.iter().map(|scenario| format!("  Scenario:\n{scenario}")));
        lines.join("\n")
    }

    pub fn case(&self) -> junit::Case {
        let (verdict, class) = match self.status {
            Status::Finding => (Verdict::Failed, self.class.as_deref().unwrap_or_default()),
            Status::Error => (Verdict::Error, self.class.as_deref().unwrap_or_default()),
            Status::Survives => (Verdict::Passed, "passed"),
            Status::Limit => (Verdict::Skipped, "honest-limit"),
            Status::NotHit => (Verdict::Skipped, ResultClass::FaultNotHit.as_str()),
            Status::NotTried => (Verdict::Skipped, "not-tried"),
        };
        let message = format!("{class}: {}: {}", self.title, self.summary);
        junit::Case {
            name: self.name.clone(),
            seconds: self.attempts.iter().map(|tried| tried.result.seconds).sum(),
            verdict,
            class: class.into(),
            body: format!("{message}\n{}\n{}", self.healing(), self.account(Path::new(""))).trim_end().into(),
            message,
            output: self.witness.as_ref().and_then(|witness| witness.output.clone()).unwrap_or_default(),
        }
    }
}

/// `60s`, `200s`, `0.25 CPUs`
pub fn size(unit: Unit, value: f64) -> String {
    if unit == Unit::Cpus { format!("{value} CPUs") } else { format!("{value}s") }
}

fn summary(lead: &Lead) -> String {
    let (kind, bracket) = (&lead.probe.fault.kind, lead.scale.as_ref().map(|(_, bracket)| bracket));
    let sized = |value: fn(&Bracket) -> Option<f64>| bracket.and_then(|it| Some(size(it.unit, value(it)?)));
    let when = if matches!(kind, FaultKind::SameNode(_)) { "when both pods share a node" } else { "when it is taken" };
    let breaks = sized(Bracket::breaks).map_or(format!("breaks {when}"), |value| format!("breaks at {value}"));
    match lead.status() {
        Status::NotTried => lead.stopped.clone().unwrap_or("interrupted".into()),
        Status::NotHit | Status::Error => lead.attempts.last().map(Tried::told).unwrap_or_default(),
        Status::Survives => format!("survives {}", sized(Bracket::survives).unwrap_or(when.into())),
        Status::Limit => format!("limit: {}", lead.limit.as_ref().map_or("", |limit| &limit.reason)),
        Status::Finding => {
            let repeated = lead.attempts.iter().skip(lead.flaw.unwrap_or(0)).all(|it| it.effect != Effect::Survived);
            let found = match bracket.map(Bracket::outcome) {
                None if !repeated => format!("{breaks}, though not every time"),
                Some(Outcome::EverythingBreaks) if lead.key() == Some(Key::For) => {
                    "breaks at the first failed request".into()
                }
                Some(Outcome::Noisy | Outcome::NotMonotonic) => format!("{breaks}, though not every time"),
                Some(Outcome::Inconclusive) => format!("{breaks} or sooner"),
                _ => breaks,
            };
            match (kind, sized(|bracket| Some(bracket.harsh))) {
                (FaultKind::SlowLoadBalancer(_), Some(real)) => format!("{found}; real ones take up to {real}"),
                _ => found,
            }
        }
    }
}

fn scenario(lead: &Lead, has_grown: bool) -> String {
    let mut fault = lead.probe.fault.clone();
    // These are the defaults, and their names would tie the scenario to one kind config.
    match &mut fault.kind {
        FaultKind::HeldPort(held) => held.nodes.clear(),
        FaultKind::SlowNode(slow) => slow.nodes.clear(),
        _ => {}
    }
    let needs = match lead.probe.odds {
        _ if has_grown => "  # needs a kind config with two workers",
        Odds::Elsewhere => "  # needs a kind config with a worker",
        _ => "",
    };
    format!("  - name: {}{needs}\n    faults:\n      - {fault}", yaml_text(&lead.probe.name))
}
