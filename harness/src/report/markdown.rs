//! Results as Markdown, for `report.md` and GitHub's job summary.

use std::collections::HashSet;

use super::{account, findings, text};
use unkind_core::results::merge::Merged;
use unkind_core::results::{ScenarioResult, Verdict, percent};

const CUT: &str = "\n\n_The rest is cut to fit. The HTML report has it._\n";
const FAILURE_BYTES: usize = 16_000;

/// At most `limit` bytes, cut between blocks so that no table row or tag is left open.
pub fn page(merged: &Merged, limit: usize) -> String {
    let mut page = String::new();
    for block in blocks(merged) {
        if page.len() + block.len() + CUT.len() > limit {
            return if page.is_empty() { page } else { page + CUT };
        }
        page += &block;
    }
    page
}

fn blocks(merged: &Merged) -> Vec<String> {
    let mut blocks = vec![format!("## unkind\n\n{}\n", inline(&findings::totals(merged)))];
    for finding in findings::of(merged) {
        list(&mut blocks, finding.title, &finding.lines);
    }

    let rows = merged.rows();
    if !rows.is_empty() {
        let legs: String = merged.legs.iter().map(|leg| format!(" {} |", inline(&leg.leg.name))).collect();
        blocks.push(format!("\n### Scenarios\n\n| Scenario |{legs}\n| --- |{}\n", " --- |".repeat(merged.legs.len())));
    }
    for row in &rows {
        let cells: String = row.cells.iter().map(|one| format!(" {} |", one.map_or("not run".into(), cell))).collect();
        blocks.push(format!("| {} / {} |{cells}\n", inline(row.suite), inline(row.name)));
    }
    list(&mut blocks, "Causes", &merged.groups().iter().map(findings::group).collect::<Vec<_>>());

    // A scenario that went wrong in the same way on several legs is spelled out for the first.
    let mut told = HashSet::new();
    for (leg, scenario) in
        merged.cells().filter(|(_, scenario)| scenario.class.is_some() && scenario.verdict != Verdict::Skipped)
    {
        let fingerprints: Vec<_> = scenario.samples().iter().map(|sample| sample.attempt.fingerprint()).collect();
        if told.insert((&scenario.suite, &scenario.name, fingerprints)) {
            let heading = if told.len() == 1 { "\n### Details\n" } else { "" };
            let title = escape(&text::line(&format!("{} on {}", account::title(scenario), leg.name)));
            let words = format!("{}\n{}", account::headline(scenario), account::body(scenario, "".as_ref()));
            let words = escape(&text::start(&words, FAILURE_BYTES));
            let summary = format!("<summary>{} {title}</summary>", scenario.verdict.mark());
            blocks.push(format!("{heading}\n<details>{summary}\n\n<pre>{words}</pre>\n</details>\n"));
        }
    }
    blocks
}

fn list(blocks: &mut Vec<String>, title: &str, lines: &[String]) {
    if !lines.is_empty() {
        blocks.push(format!("\n### {title}\n\n"));
        blocks.extend(lines.iter().map(|line| format!("- {}\n", item(line))));
    }
}

fn cell(scenario: &ScenarioResult) -> String {
    let (verdict, rate) = (scenario.verdict, scenario.rate());
    let weight = if verdict == Verdict::Passed { "" } else { "**" };
    let mut cell = format!("{} {weight}{verdict}{weight}{}", verdict.mark(), account::unfinished(scenario));
    if let Some(class) = &scenario.class {
        cell += &format!(" {}", inline(class.as_str()));
    }
    if rate.of > 0 {
        let share = format!("{}/{} failed: {} ({})", rate.failed, rate.of, percent(rate.share()), rate.range());
        cell += &format!("<br>{}", inline(&share));
    } else if verdict == Verdict::Skipped || scenario.tolerance.is_some() {
        cell += &format!("<br>{}", inline(&text::start(&scenario.message, 200)));
    }
    cell
}

/// Text inside HTML, where Markdown is not read.
fn escape(clean: &str) -> String {
    clean.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Text inside a paragraph or a table. Entities, unlike backslashes, mean the same in both.
fn inline(words: &str) -> String {
    let characters: Vec<char> = escape(&text::line(words)).chars().collect();
    let in_word = |at: usize| {
        at > 0 && [at - 1, at + 1].iter().all(|&at| characters.get(at).is_some_and(|c| c.is_alphanumeric()))
    };
    let spell = |(at, &character): (usize, &char)| match character {
        // Inside a word, as in the name of a leg, an underscore starts no emphasis.
        '_' if in_word(at) => character.into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => entity(character),
        _ => character.into(),
    };
    characters.iter().enumerate().map(spell).collect()
}

/// Text at the start of a list item, where `- `, `1. ` or four spaces would open a block.
fn item(words: &str) -> String {
    let words = inline(words.trim_start());
    let rest = words.trim_start_matches(|character: char| character.is_ascii_digit());
    match rest.chars().next() {
        Some(marker @ ('-' | '+' | '.' | ')')) if !rest[1..].starts_with(char::is_alphanumeric) => {
            words.replacen(marker, &entity(marker), 1)
        }
        _ => words,
    }
}

fn entity(character: char) -> String {
    format!("&#{};", u32::from(character))
}
