//! `scenarios`, and the baseline that comes before them.

use strum::VariantArray;

use super::faults::{self, Targets};
use super::field::{Field, Names, Table};
use crate::class::Class;
use crate::suite::{BASELINE, Scenario, limits};

const KEYS: &[&str] = &["name", "faults", "repeat", "known_failure", "if_not_hit"];

pub fn read(top: Table<'_>, targets: &Targets<'_>) -> Vec<Scenario> {
    let line = top.get("steps").map_or(1, |steps| steps.key_at.line);
    let mut scenarios = vec![without_faults(top, BASELINE.to_owned(), line)];
    let mut names = Names::default();
    scenarios.extend(top.list("scenarios", |item| {
        let table = item.table(KEYS)?;
        let name = table.require("name", "slow-lb").and_then(|field| name(field, &mut names));
        Some(Scenario {
            faults: table.list("faults", |fault| faults::read(fault, targets)),
            skip_if_not_hit: table.read("if_not_hit", |field| field.word(&["inconclusive", "skip"])) == Some("skip"),
            ..without_faults(table, name.unwrap_or_default(), item.node.at.line)
        })
    }));
    scenarios
}

fn without_faults(table: Table<'_>, name: String, line: u32) -> Scenario {
    Scenario {
        name,
        line,
        faults: Vec::new(),
        repeat: table.read("repeat", |field| field.whole(1..=limits::REPEAT)).unwrap_or(1),
        known_failure: table.read("known_failure", class),
        skip_if_not_hit: false,
    }
}

fn name(field: Field<'_>, names: &mut Names) -> Option<String> {
    let name = field.name()?;
    if name.eq_ignore_ascii_case(BASELINE) {
        return field.refuse(
            "every suite already has a \"baseline\", with no faults; choose another name, \
             or set the baseline's repeat and known_failure at the top of the suite",
        );
    }
    names.claim(&name, field, "scenario name");
    Some(name)
}

fn class(field: Field<'_>) -> Option<Class> {
    let names: Vec<&str> = Class::VARIANTS.iter().map(Into::into).collect();
    field.word(&names)?.parse().ok()
}
