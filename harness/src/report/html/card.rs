//! The cards under the matrix: one for each way in which a scenario went wrong, on however many legs.

use std::collections::HashMap;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::timeline::Timeline;
use crate::report::{account, text};
use unkind_core::results::merge::{Merged, Row};
use unkind_core::results::{AttemptResult, SampleAttempt, ScenarioResult, Verdict};

/// A page with more would be too heavy to open.
const MAX_CARDS: usize = 200;
const OUTPUT_BYTES: usize = 16_000;
const IN_LINK: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

/// The suite, the scenario and the fingerprint.
type CardKey<'a> = (&'a str, &'a str, &'a str);

pub struct Cards<'a> {
    pub shown: Vec<Card<'a>>,
    pub left_out: usize,
    places: HashMap<CardKey<'a>, usize>,
}

pub struct Card<'a> {
    pub scenario: &'a ScenarioResult,
    pub attempt: &'a AttemptResult,
    /// Of this failure alone: a flaky scenario may also have had errors, and known failures.
    pub verdict: Verdict,
    pub occurrences: Vec<Occurrence<'a>>,
    count: usize,
    never: usize,
}

pub struct Occurrence<'a> {
    pub leg: &'a str,
    pub count: usize,
    pub attempts: usize,
    pub evidence: Option<&'a str>,
    pub link: Option<String>,
}

impl<'a> Cards<'a> {
    pub fn new(merged: &'a Merged, rows: &[Row<'a>], folder: &Path) -> Self {
        let mut cards: Vec<Card> = Vec::new();
        let mut places = HashMap::new();
        for (leg, scenario) in rows.iter().flat_map(|row| merged.legs.iter().zip(&row.cells)) {
            let Some(scenario) = scenario.filter(|scenario| scenario.verdict != Verdict::Skipped) else { continue };
            for SampleAttempt { attempt, count, never } in scenario.samples() {
                let place = *places.entry(key(scenario, attempt)).or_insert_with(|| {
                    let verdict = match attempt.verdict {
                        Verdict::Failed if scenario.expects(attempt) => Verdict::KnownFailure,
                        Verdict::Failed if scenario.tolerance.is_none() => scenario.verdict,
                        other => other,
                    };
                    cards.push(Card { scenario, attempt, verdict, occurrences: Vec::new(), count: 0, never: 0 });
                    cards.len() - 1
                });
                let card = &mut cards[place];
                (card.count, card.never) = (card.count + count, card.never + never);
                let evidence = attempt.evidence.as_deref();
                let link = evidence.and_then(|evidence| link(evidence, folder));
                let attempts = scenario.attempts.len();
                card.occurrences.push(Occurrence { leg: &leg.leg.name, count, attempts, evidence, link });
            }
        }
        cards.sort_by_key(|card| (card.verdict == Verdict::KnownFailure, card.attempt.verdict != Verdict::Failed));
        let left_out = cards.len().saturating_sub(MAX_CARDS);
        cards.truncate(MAX_CARDS);
        let places = cards.iter().enumerate().map(|(place, card)| (key(card.scenario, card.attempt), place)).collect();
        Self { shown: cards, left_out, places }
    }

    /// The number of the card that tells of this scenario's verdict.
    pub fn of(&self, scenario: &ScenarioResult) -> Option<usize> {
        let attempt = scenario.samples().first()?.attempt;
        self.numbered(&scenario.suite, &scenario.name, attempt.fingerprint())
    }

    pub fn numbered(&self, suite: &str, scenario: &str, fingerprint: &str) -> Option<usize> {
        self.places.get(&(suite, scenario, fingerprint)).map(|place| place + 1)
    }
}

fn key<'a>(scenario: &'a ScenarioResult, attempt: &'a AttemptResult) -> CardKey<'a> {
    (&scenario.suite, &scenario.name, attempt.fingerprint())
}

/// Only into the page's own folder, which travels with it.
fn link(evidence: &str, folder: &Path) -> Option<String> {
    let (evidence, folder) = (std::path::absolute(evidence).ok()?, std::path::absolute(folder).ok()?);
    Some(format!("./{}/", utf8_percent_encode(evidence.strip_prefix(folder).ok()?.to_str()?, IN_LINK)))
}

impl Card<'_> {
    fn sample(&self) -> SampleAttempt<'_> {
        SampleAttempt { attempt: self.attempt, count: self.count, never: self.never }
    }

    pub fn place(&self) -> String {
        account::place(&self.sample())
    }

    pub fn recovery(&self) -> Option<String> {
        account::recovery(&self.sample())
    }

    pub fn never_recovered(&self) -> bool {
        self.never > 0
    }

    pub fn hits(&self) -> Vec<String> {
        self.attempt.faults.iter().map(account::hits).collect()
    }

    pub fn output(&self) -> Option<String> {
        let output = text::plain(self.attempt.output.as_deref()?);
        Some(text::end(output.trim_end(), OUTPUT_BYTES)).filter(|output| !output.is_empty())
    }

    pub fn timeline(&self) -> Option<Timeline<'_>> {
        let deadline = self.attempt.diagnosis.as_ref().and_then(|diagnosis| diagnosis.deadline.as_ref()?.at);
        Timeline::new(&self.attempt.timeline, deadline)
    }
}
