//! What shows only across legs and runs, as titled lists of sentences for the terminal, Markdown and HTML.

use super::text;
use unkind_core::results::merge::{Change, Gap, Group, Merged};

pub struct Finding {
    pub title: &'static str,
    /// Clean, and one line each.
    pub lines: Vec<String>,
    pub alarming: bool,
}

/// Gaps, skews and changes, the most pressing first.
pub fn of(merged: &Merged) -> Vec<Finding> {
    let gaps = |gaps: &[Gap]| gaps.iter().map(|gap| gap.message.clone()).collect::<Vec<_>>();
    let mut findings = Vec::new();
    let mut add = |title, alarming, lines: Vec<String>, otherwise: Option<&str>| {
        let alarming = alarming && !lines.is_empty();
        let otherwise = otherwise.filter(|_| lines.is_empty());
        let lines: Vec<_> = lines.iter().map(String::as_str).chain(otherwise).map(text::line).collect();
        if !lines.is_empty() {
            findings.push(Finding { title, lines, alarming });
        }
    };
    add("Incomplete results", true, gaps(&merged.gaps), None);
    if let Some(changes) = &merged.changes {
        let told = |changes: &[Change]| changes.iter().map(Change::to_string).collect();
        add("Newly failing", true, told(&changes.newly_failing), Some("None."));
        add("Fixed", false, told(&changes.fixed), Some("None."));
        let moved = changes.downtime.iter().filter(|change| change.before != change.after);
        add("Downtime", false, moved.map(ToString::to_string).collect(), None);
        add("Left out of the comparison", false, gaps(&changes.gaps), None);
    }
    if let Some(skews) = merged.skews() {
        let lines = skews.iter().map(|skew| format!("{} / {}: {skew}", skew.suite, skew.scenario)).collect();
        add("Between legs", true, lines, Some("No difference in failure rate is beyond chance."));
    }
    add("Warnings", false, super::warnings::lines(merged.scenarios()), None);
    findings
}

/// `37% of failures are this one (19 attempts): api-server-unavailable. The operator …`
pub fn group(group: &Group) -> String {
    let attempts = text::count(group.failures, "attempt");
    text::line(&format!("{} ({attempts}): {}. {}", group.claim(), group.class, group.summary))
}

/// `amd64-v1_34`, `6 legs`
pub fn legs(merged: &Merged) -> String {
    match merged.legs.as_slice() {
        [only] => text::line(&only.leg.name),
        legs => text::count(legs.len(), "leg"),
    }
}

/// `4 passed, 1 flaky on 2 legs, seed 7.`
pub fn totals(merged: &Merged) -> String {
    if merged.legs.is_empty() {
        return "There are no results.".into();
    }
    format!("{} on {}, {}.", super::table::tally(merged.scenarios()), legs(merged), text::seeds(&merged.seeds()))
}
