//! What `unkind report` prints: merged results as text, or as JSON.

use console::style;
use serde_json::{Value, json};

use super::{findings, table, text};
use unkind_core::results::merge::Merged;
use unkind_core::results::{Leg, ScenarioResult, percent};

/// The version of the JSON.
const VERSION: u32 = 1;

pub fn text(merged: &Merged) -> String {
    let mut rows = Vec::new();
    for row in merged.rows() {
        let cells = merged.legs.iter().zip(row.cells);
        rows.extend(cells.filter_map(|(leg, cell)| Some(line(&leg.leg, cell?))));
    }
    let mut parts = Vec::new();
    if !rows.is_empty() {
        parts.push(table::columns(
            ["SUITE", "SCENARIO", "LEG", "VERDICT", "CLASS", "FAILED", "RATE (95% INTERVAL)"],
            rows,
        ));
    }
    let groups: Vec<_> = merged.groups().iter().map(findings::group).collect();
    let others = findings::of(merged).into_iter().map(|finding| (finding.title, finding.lines));
    for (title, lines) in std::iter::once(("Causes", groups)).chain(others).filter(|(_, lines)| !lines.is_empty()) {
        parts.push(format!("{}\n  {}", style(title).bold(), lines.join("\n  ")));
    }
    parts.push(findings::totals(merged));
    parts.join("\n\n")
}

fn line(leg: &Leg, scenario: &ScenarioResult) -> [String; 7] {
    let rate = scenario.rate();
    let judged = |words: String| if rate.of == 0 { String::new() } else { words };
    [
        text::line(&scenario.suite),
        text::line(&scenario.name),
        text::line(&leg.name),
        table::verdict(scenario),
        table::class(scenario),
        judged(format!("{}/{}", rate.failed, rate.of)),
        match scenario.tolerance {
            Some(_) => text::line(&scenario.message),
            None => judged(format!("{} ({})", percent(rate.share()), rate.range())),
        },
    ]
}

pub fn json(merged: &Merged) -> Value {
    let legs = merged.legs.iter().map(|merged| {
        let Leg { name, arch, kubernetes } = &merged.leg;
        json!({"name": name, "arch": arch, "kubernetes": kubernetes, "seeds": merged.seeds})
    });
    let scenarios = merged.cells().map(|(leg, scenario)| {
        let rate = scenario.rate();
        json!({
            "leg": leg.name,
            "suite": scenario.suite,
            "name": scenario.name,
            "verdict": scenario.verdict,
            "class": scenario.class,
            "message": scenario.message,
            "warnings": scenario.warnings(),
            "unfinished": scenario.unfinished,
            "attempts": scenario.attempts.len(),
            "rate": rate,
            "interval": (rate.of > 0).then(|| rate.interval()),
        })
    });
    json!({
        "version": VERSION,
        "legs": legs.collect::<Value>(),
        "scenarios": scenarios.collect::<Value>(),
        "groups": merged.groups(),
        "skews": merged.skews().unwrap_or_default(),
        "changes": merged.changes,
        "gaps": merged.gaps,
    })
}
