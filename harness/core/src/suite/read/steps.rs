//! `setup`, `steps`, `teardown` and `healthy`.

use std::time::Duration;

use super::field::{Field, Names, Table};
use crate::suite::{Condition, HealthSpec, Pattern, Step, limits};

const SETUP_KEYS: &[&str] = &["name", "run", "timeout"];
const STEP_KEYS: &[&str] = &["name", "run", "timeout", "healthy", "precondition", "retry"];
const TEARDOWN_KEYS: &[&str] = &["name", "run", "timeout", "retry"];
const HEALTH_KEYS: &[&str] = &["within", "stable_for", "conditions", "ignore", "run", "max_restarts"];

const TIMEOUT: Duration = Duration::from_secs(600);
const WITHIN: Duration = Duration::from_secs(120);
const STABLE_FOR: Duration = Duration::from_secs(5);

pub struct Steps {
    pub setup: Vec<Step>,
    pub main: Vec<Step>,
    pub teardown: Vec<Step>,
}

pub fn read(top: Table<'_>) -> Steps {
    let mut names = Names::default();
    Steps {
        setup: side_steps(top, "setup", SETUP_KEYS, &mut names),
        main: main_steps(top, &mut names),
        teardown: side_steps(top, "teardown", TEARDOWN_KEYS, &mut names),
    }
}

fn main_steps(top: Table<'_>, names: &mut Names) -> Vec<Step> {
    let Some(list) = top.require("steps", "[{name: install, run: ./install.sh}]") else { return Vec::new() };
    if list.is_empty_list() {
        list.flag("a suite needs at least one step");
    }
    let items = list.items();
    let mut steps: Vec<Step> = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let Some(table) = item.table(STEP_KEYS) else { continue };
        let name = table.require("name", "install").and_then(|field| claimed(field, names));
        let mut step = step(table, name.unwrap_or_default());
        let is_last = index + 1 == items.len();
        if let Some(field) = table.get("precondition").filter(|_| step.precondition) {
            if steps.iter().any(|earlier| !earlier.precondition) {
                field.flag("preconditions must come before the other steps; move this one up");
            } else if is_last {
                field.flag("every step is a precondition, so nothing is tested; add the step to test");
            }
        }
        if is_last && table.read("healthy", Field::boolean) == Some(false) {
            table.get("healthy").inspect(|field| field.flag("the last step is always checked; remove this key"));
        }
        step.healthy |= is_last;
        steps.push(step);
    }
    steps
}

/// Setup or teardown, where a name is optional and a bare command is a step.
fn side_steps(top: Table<'_>, section: &str, keys: &[&str], names: &mut Names) -> Vec<Step> {
    let mut count = 0;
    top.list(section, |item| {
        count += 1;
        let table = if item.is_text() { None } else { Some(item.table(keys)?) };
        let name = table.and_then(|table| claimed(table.get("name")?, names)).unwrap_or_else(|| {
            let name = format!("{section}-{count}");
            names.claim(&name, item, "step name");
            name
        });
        match table {
            Some(table) => Some(step(table, name)),
            None => Some(plain_step(name, item.command()?)),
        }
    })
}

fn claimed(field: Field<'_>, names: &mut Names) -> Option<String> {
    field.name().inspect(|name| names.claim(name, field, "step name"))
}

fn plain_step(name: String, run: String) -> Step {
    Step { name, run, timeout: TIMEOUT, healthy: false, precondition: false, retry: None }
}

/// A step with no command is still returned, so that a `during` that names it is not blamed as well.
fn step(table: Table<'_>, name: String) -> Step {
    Step {
        name,
        run: table.require("run", "COMMAND").and_then(Field::command).unwrap_or_default(),
        timeout: table.read("timeout", Field::nonzero_span).unwrap_or(TIMEOUT),
        healthy: table.read("healthy", Field::boolean).unwrap_or(false),
        precondition: table.read("precondition", Field::boolean).unwrap_or(false),
        retry: table.read("retry", Field::command),
    }
}

pub fn health(top: Table<'_>) -> HealthSpec {
    let table = top.read("healthy", |field| field.table(HEALTH_KEYS));
    let get = |key| table.and_then(|table| table.get(key));
    HealthSpec {
        within: get("within").and_then(Field::nonzero_span).unwrap_or(WITHIN),
        stable_for: get("stable_for").and_then(Field::span).unwrap_or(STABLE_FOR),
        conditions: table.map(|table| table.list("conditions", condition)).unwrap_or_default(),
        ignore: table.map(|table| table.list("ignore", ignored)).unwrap_or_default(),
        run: get("run").and_then(Field::command),
        max_restarts: get("max_restarts").and_then(|field| field.whole(0..=limits::RESTARTS)),
    }
}

fn condition(item: Field<'_>) -> Option<Condition> {
    let table = item.table(&["resource", "type"])?;
    let resource = table.require("resource", "ledgers.example.test").and_then(Field::name);
    let r#type = table.require("type", "Available").and_then(Field::name);
    Some(Condition { resource: resource?, r#type: r#type? })
}

fn ignored(item: Field<'_>) -> Option<Pattern> {
    let text = item.text()?;
    if !text.contains('/') && !text.starts_with('*') {
        return item.refuse("write kind/namespace/name, as in pod/ledger/migrate-*");
    }
    item.pattern(|text| match text.split_once('/') {
        Some((kind, rest)) => format!("{}/{rest}", kind.to_lowercase()),
        None => text.to_lowercase(),
    })
}
