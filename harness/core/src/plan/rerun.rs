//! The command that runs one scenario again.

use crate::suite::{Pattern, Scenario, Suite, limits};

/// A line for a shell, which selects this scenario of this variant and no other.
///
/// An attempt's luck follows from the seed and its number, so the line repeats as far as `attempt`.
pub fn rerun(suite: &Suite, scenario: &Scenario, seed: u64, attempt: u32, node_image: Option<&str>) -> String {
    let file = suite.file.to_string_lossy();
    let here = if file.starts_with('-') { "./" } else { "" };
    // After a space, a name that starts with a dash would be taken for a flag.
    let gap = if scenario.name.starts_with('-') { '=' } else { ' ' };
    let name = word(&Pattern::escape(&scenario.name));
    let variant: String = suite
        .variant
        .iter()
        .map(|(key, value)| format!(" --variant {key}={}", word(&Pattern::escape(value))))
        .collect();
    let config = suite.cluster.config_override.as_ref();
    let config = config.map(|file| format!(" --kind-config={}", word(&file.to_string_lossy()))).unwrap_or_default();
    let own_repeat = suite.scenarios.iter().find(|own| own.name == scenario.name).map_or(1, |own| own.repeat);
    let repeat =
        if attempt > own_repeat { format!(" --repeat {}", attempt.min(limits::REPEAT)) } else { String::new() };
    let image = node_image.map(|image| format!(" --node-image {}", word(image))).unwrap_or_default();
    format!("unkind run {here}{} --scenario{gap}{name}{variant}{config} --seed {seed}{repeat}{image}", word(&file))
}

fn word(text: &str) -> String {
    // Only a NUL cannot be quoted, and neither a path nor a suite's text holds one.
    shlex::try_quote(text).unwrap_or_default().into_owned()
}
