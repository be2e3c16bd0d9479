//! Columns and verdicts on a terminal.

use console::{Alignment, Style, measure_text_width, pad_str};
use strum::VariantArray;

use super::{account, text};
use unkind_core::results::{ResultClass, ScenarioResult, Verdict};

pub fn colour(verdict: Verdict) -> Style {
    let style = Style::new();
    match verdict {
        Verdict::Passed => style.green(),
        Verdict::Failed | Verdict::Flaky => style.red(),
        Verdict::Error | Verdict::Inconclusive => style.yellow(),
        Verdict::KnownFailure => style.cyan(),
        Verdict::Skipped => style.dim(),
    }
}

pub fn verdict(scenario: &ScenarioResult) -> String {
    let is_limit = scenario.class == Some(ResultClass::HonestLimit);
    let word = if is_limit { "limit".into() } else { scenario.verdict.to_string() };
    format!("{}{}", colour(scenario.verdict).apply_to(word), account::unfinished(scenario))
}

pub fn class(scenario: &ScenarioResult) -> String {
    scenario.class.as_ref().map(|class| text::line(class.as_str())).unwrap_or_default()
}

/// Aligned rows of clean text, which may be coloured, under their headings.
pub fn columns<const N: usize>(headings: [&str; N], rows: Vec<[String; N]>) -> String {
    let headings = headings.map(|heading| Style::new().bold().apply_to(heading).to_string());
    let rows: Vec<_> = std::iter::once(headings).chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| pad_str(cell, width, Alignment::Left, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// How many scenarios have each verdict, less the verdicts that none has.
pub fn counts<'a>(scenarios: impl Iterator<Item = &'a ScenarioResult> + Clone) -> Vec<(Verdict, usize)> {
    let count = |&verdict| (verdict, scenarios.clone().filter(|scenario| scenario.verdict == verdict).count());
    Verdict::VARIANTS.iter().map(count).filter(|(_, count)| *count > 0).collect()
}

/// `4 passed, 1 flaky`
pub fn tally<'a>(scenarios: impl Iterator<Item = &'a ScenarioResult> + Clone) -> String {
    let parts: Vec<_> = counts(scenarios).iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    if parts.is_empty() { "No scenario finished".into() } else { parts.join(", ") }
}
