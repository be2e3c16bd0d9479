//! Results as one offline page. The templates escape markup; control characters are cleaned as the page leaves.

mod card;
mod timeline;
mod tolerance;

use std::collections::HashSet;
use std::path::Path;

use askama::Template;

use self::card::Cards;
use self::tolerance::ToleranceChart;
use super::findings::{self, Finding};
use super::{account, table, text};
use unkind_core::results::merge::{FailureGroup, Merged, Row};
use unkind_core::results::{ScenarioResult, Verdict, percent};

/// How many causes and notes are listed.
const LISTED: usize = 50;

#[derive(Template)]
#[template(path = "report.html")]
struct HtmlPage<'a> {
    merged: &'a Merged,
    /// The legs and the seeds.
    scope: String,
    counts: Vec<(Verdict, usize)>,
    findings: Vec<Finding>,
    rows: Vec<Row<'a>>,
    groups: Vec<FailureGroup<'a>>,
    cards: Cards<'a>,
    notes: Vec<(String, &'a str)>,
}

/// `folder` is where the page will lie: evidence under it is linked.
pub fn page(merged: &Merged, folder: &Path) -> anyhow::Result<String> {
    let rows = merged.rows();
    let mut seen = HashSet::new();
    let notes = merged.scenarios().flat_map(|scenario| {
        scenario.notes().into_iter().take(account::SHOWN).map(move |note| (account::title(scenario), note))
    });
    let page = HtmlPage {
        merged,
        scope: match merged.legs.len() {
            0 => "no results".into(),
            _ => format!("{}, {}", findings::legs(merged), text::seeds(&merged.seeds())),
        },
        counts: table::counts(merged.scenarios()),
        findings: findings::of(merged),
        groups: merged.groups(),
        cards: Cards::new(merged, &rows, folder),
        notes: notes.filter(|note| seen.insert(note.clone())).take(LISTED).collect(),
        rows,
    };
    // Not `text::plain`: an escape that starts in users' text could end in the template's, and take a tag with it.
    Ok(text::printable(&page.render()?) + "\n")
}

impl HtmlPage<'_> {
    fn headline(&self) -> String {
        let count = |wanted: [Verdict; 2]| self.merged.scenarios().filter(|one| wanted.contains(&one.verdict)).count();
        let all = self.merged.scenarios().count();
        let of_all = format!("of {}", text::count(all, if self.merged.legs.len() > 1 { "result" } else { "scenario" }));
        match (count([Verdict::Failed, Verdict::Flaky]), count([Verdict::Error, Verdict::Inconclusive])) {
            (0, 0) if !self.merged.gaps.is_empty() => "The results are incomplete".into(),
            (0, 0) if all == 0 => "No scenario ran".into(),
            (0, 0) => "Everything went as expected".into(),
            (0, undecided) => format!("{undecided} {of_all} had no verdict"),
            (failed, _) => format!("{failed} {of_all} failed"),
        }
    }

    fn starts_suite(&self, index: &usize) -> bool {
        index.checked_sub(1).is_none_or(|before| self.rows[before].suite != self.rows[*index].suite)
    }

    fn has_chart(&self) -> bool {
        self.merged.scenarios().any(|scenario| ToleranceChart::of(scenario).is_some())
    }

    /// With one leg there is room for a column of words.
    fn has_words(&self) -> bool {
        self.merged.legs.len() == 1
    }

    fn words(&self, scenario: &ScenarioResult) -> String {
        let sample = scenario.samples().into_iter().next().filter(|_| scenario.tolerance.is_none());
        let words = sample.map_or_else(|| scenario.message.clone(), |one| one.attempt.summary());
        // A flaw that showed in an attempt which passed has no card to give its fix.
        let cure = scenario
            .tolerance
            .as_ref()
            .and_then(|tolerance| tolerance.cure.as_ref())
            .filter(|_| scenario.samples().is_empty());
        text::line(&cure.map_or(words.clone(), |cure| format!("{words}. Fix: {cure} {}", scenario.rerun)))
    }
}

/// A share from 0 to 1 as a CSS length.
fn length(share: f64) -> String {
    format!("{:.2}%", share.clamp(0.0, 1.0) * 100.0)
}

/// The inline style that draws a failure rate and its interval.
fn gauge(scenario: &ScenarioResult) -> String {
    let (rate, (low, high)) = (scenario.rate().share(), scenario.rate().interval());
    format!("--low:{};--rate:{};--high:{}", length(low), length(rate), length(high))
}

/// `in ledger / slow-lb and 1 more, on 4 legs`
fn whereabouts(group: &FailureGroup) -> String {
    let scenarios: HashSet<_> = group.places.iter().map(|place| (place.suite, place.scenario)).collect();
    let legs: HashSet<_> = group.places.iter().map(|place| place.leg).collect();
    let first = &group.places[0];
    let more = if scenarios.len() > 1 { format!(" and {} more", scenarios.len() - 1) } else { String::new() };
    let legs = if legs.len() > 1 { text::count(legs.len(), "leg") } else { first.leg.into() };
    format!("In {} / {}{more}, on {legs}", first.suite, first.scenario)
}

fn rate(scenario: &ScenarioResult) -> String {
    let rate = scenario.rate();
    format!("{}/{} failed · {} ({})", rate.failed, rate.of, percent(rate.share()), rate.range())
}
