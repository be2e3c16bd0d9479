//! What shows only across legs, runs or probes, as titled lists of sentences for the terminal, Markdown and HTML.

use std::collections::{BTreeMap, BTreeSet};

use super::text;
use unkind_core::platform;
use unkind_core::results::merge::{FailureGroup, Gap, Merged, VerdictChange};
use unkind_core::results::{
    Coverage, Excuse, ProbeResult, Results, ScenarioResult, SearchBody, Status, Tolerance, Verdict,
};

/// How many of the probes that were left out for one reason are named.
const NAMED: usize = 3;

const MENDED: &str = "Mended by this change";
const OLD: &str = "Old findings, which do not count";
const NO_LONGER_FOUND: &str = "Accepted, and no longer found";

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
    let searched = || merged.scenarios().filter_map(|scenario| Some((scenario, scenario.tolerance.as_ref()?)));
    let told = |wanted: &dyn Fn(&ScenarioResult, &Tolerance) -> bool| {
        let wanted = searched().filter(|(scenario, tolerance)| wanted(scenario, tolerance));
        distinct(wanted.map(|(scenario, _)| format!("{} / {}: {}", scenario.suite, scenario.name, scenario.message)))
    };
    let listed = |lines: fn(&Tolerance) -> &[String]| {
        let of_each =
            searched().flat_map(|(scenario, tolerance)| lines(tolerance).iter().map(move |line| (scenario, line)));
        distinct(of_each.map(|(scenario, line)| format!("{} / {line}", scenario.suite)))
    };
    if searched().any(|(_, tolerance)| tolerance.since.is_some()) {
        add("New findings", true, told(&|scenario, _| scenario.verdict == Verdict::Failed), Some("None."));
    }
    add(MENDED, false, listed(|tolerance| &tolerance.mended), None);
    add(OLD, false, told(&|_, tolerance| tolerance.known == Some(Excuse::Old)), None);
    add(NO_LONGER_FOUND, false, listed(|tolerance| &tolerance.no_longer_found), None);
    add("Incomplete results", true, gaps(&merged.gaps), None);
    if let Some(changes) = &merged.changes {
        let told = |changes: &[VerdictChange]| changes.iter().map(VerdictChange::to_string).collect();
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
    let images = merged.scenarios().flat_map(|scenario| &scenario.tolerance).flat_map(|tolerance| &tolerance.images);
    add("Images", false, distinct(images.map(ToString::to_string)), None);
    add("Warnings", false, super::warnings::lines(merged.scenarios()), None);
    findings
}

/// The legs repeat each other.
fn distinct(lines: impl Iterator<Item = String>) -> Vec<String> {
    lines.collect::<BTreeSet<_>>().into_iter().collect()
}

/// The findings of an exploration, and a line on each family of probes. Empty for any other results.
pub fn exploration(results: &Results) -> String {
    let Some(SearchBody::Explore(explored)) = results.search.as_ref().map(|search| &search.body) else {
        return String::new();
    };
    let line = |probe: &ProbeResult| {
        let impact = probe.impact.map(|impact| format!("[{impact}] ")).unwrap_or_default();
        format!("{impact}{}: {}", probe.name, probe.summary)
    };
    let found = |known| {
        explored
            .probes
            .iter()
            .filter(|probe| probe.status == Status::Finding && probe.known == known)
            .map(line)
            .collect()
    };
    let families = explored.coverage.iter().map(|family| coverage(family, &explored.probes));
    let section = |title: &str, lines: Vec<String>| {
        let lines: String = lines.iter().map(|line| format!("  {}\n", text::line(line))).collect();
        if lines.is_empty() { lines } else { format!("{title}\n{lines}\n") }
    };
    section("Findings", found(None))
        + &section(MENDED, explored.mended.clone())
        + &section(OLD, found(Some(Excuse::Old)))
        + &section("Accepted", found(Some(Excuse::Accepted)))
        + &section(NO_LONGER_FOUND, explored.no_longer_found.clone())
        + &section("Coverage", families.collect())
        + &section("Images", platform::table(&explored.images))
}

/// `values: 3 of 6 tried; with-a, with-b: out of budget; with-c: needs …`
fn coverage(&Coverage { family, planned, tried, .. }: &Coverage, probes: &[ProbeResult]) -> String {
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for probe in probes.iter().filter(|probe| probe.family == Some(family) && probe.status == Status::NotTried) {
        by_reason.entry(&probe.summary).or_default().push(&probe.name);
    }
    let untried = by_reason.into_iter().map(|(reason, names)| match names.split_at_checked(NAMED) {
        Some((named, more @ [_, _, ..])) => format!("; {} and {} more: {reason}", named.join(", "), more.len()),
        _ => format!("; {}: {reason}", names.join(", ")),
    });
    format!("{family}: {tried} of {planned} tried{}", untried.collect::<String>())
}

/// `37% of failures are this one (19 attempts): api-server-unavailable. The operator …`
pub fn group(group: &FailureGroup) -> String {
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
