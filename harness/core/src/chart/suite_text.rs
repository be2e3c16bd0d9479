//! The parts of a suite as YAML, for `init` and for the suites that `explore` saves.

use super::release::Release;
use crate::span;
use crate::suite::{Expect, Fault, Image, ImageSource, Step, yaml_text};

/// Nothing if there are no items.
pub fn list(key: &str, items: impl IntoIterator<Item = String>) -> String {
    let items: String = items.into_iter().map(|item| format!("  - {item}\n")).collect();
    if items.is_empty() { items } else { format!("{key}:\n{items}") }
}

/// From `version` to `images`. `middle` goes after the name.
pub fn head(name: &str, middle: &str, release: &Release, images: &[Image]) -> String {
    let variables: Vec<_> = release.values.secrets().map(|secret| secret.variable).collect();
    let secrets = match variables.is_empty() {
        true => String::new(),
        false => format!("secrets: [{}] # export these, or the steps use a placeholder\n", variables.join(", ")),
    };
    let images = images.iter().filter_map(|image| match &image.source {
        ImageSource::Name(name) if image.preload => Some(format!("{{name: {}, preload: true}}", yaml_text(name))),
        ImageSource::Name(name) => Some(yaml_text(name)),
        ImageSource::Archive(_) => None,
    });
    format!("version: 1\nname: {}\n{middle}{secrets}{}", yaml_text(name), list("images", images))
}

/// An item of `steps` or `teardown`. `expect` comes last.
pub fn step(step: &Step) -> String {
    let keys = [
        ("name", Some(yaml_text(&step.name))),
        ("precondition", step.precondition.then(|| "true".into())),
        ("action", step.action.map(|action| action.to_string())),
        ("run", step.action.is_none().then(|| script(&step.run))),
        ("retry", step.retry.as_deref().map(script)),
        ("timeout", (step.timeout != Step::new("", "").timeout).then(|| span::exact(step.timeout))),
        ("healthy", step.healthy.then(|| "true".into())),
        ("expect", expect(&step.expect)),
    ];
    let lines = keys.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}", value?)));
    lines.collect::<Vec<_>>().join("\n    ")
}

/// An item of `scenarios`.
pub fn scenario(name: &str, faults: &[Fault]) -> String {
    let faults: String = faults.iter().map(|fault| format!("\n      - {fault}")).collect();
    format!("name: {}\n    faults:{faults}", yaml_text(name))
}

fn expect(expect: &Expect) -> Option<String> {
    let switches = [
        ("no_changes", expect.no_changes),
        ("keeps_data", expect.keeps_data),
        ("no_leftovers", expect.no_leftovers),
        ("children_follow", expect.children_follow),
    ];
    let switches = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(key, _)| format!("{key}: true"));
    let downtime = expect.max_downtime.map(|limit| format!("max_downtime: {}", span::exact(limit)));
    let keys: Vec<_> = downtime.into_iter().chain(switches).collect();
    (!keys.is_empty()).then(|| format!("{{{}}}", keys.join(", ")))
}

/// The value of a key that is indented by four.
fn script(script: &str) -> String {
    let is_plain = script.starts_with(char::is_alphabetic)
        && !["\n", ": ", " #"].iter().any(|mark| script.contains(mark))
        && !script.ends_with(':');
    if is_plain { script.into() } else { format!("|-\n      {}", script.replace('\n', "\n      ")) }
}
