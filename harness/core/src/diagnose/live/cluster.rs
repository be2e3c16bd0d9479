//! The diagnosis of a cluster that could not be made, or was lost.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::finding::untimed;
use super::plain;
use crate::diagnose::display::sentence;
use crate::diagnose::log::judge_text;
use crate::diagnose::rules::wording::any_of;
use crate::diagnose::{Class, Diagnosis};
use crate::evidence::Evidence;

pub fn failed(evidence: &Evidence, message: &str) -> Diagnosis {
    let rule = Class::ClusterSetup.rule();
    let logs = evidence.node_logs.iter().map(|log| (format!("{}: ", log.node), log.text.as_str()));
    let reason = [(String::new(), message)].into_iter().chain(logs).find_map(|(source, text)| {
        known_reason(&strip_ansi_escapes::strip_str(text)).map(|(line, advice)| (source + &line, advice))
    });
    // kind says which of its commands failed, and then prints that command's output, which ends in the reason.
    let said = judge_text(message);
    let what_failed = said.deciding.map(|said| said.statement.text);
    let last_words = said.ending.filter(|_| said.ends_in_error || what_failed.is_none()).map(|ending| ending.text);
    let ending = last_words.or(what_failed.clone()).unwrap_or_default();
    let lines = what_failed.iter().chain([&ending]).chain(reason.iter().map(|(line, _)| line));
    let mut facts: Vec<_> = lines.map(untimed).collect();
    facts.dedup();
    let summary = sentence(&format!("{} {}", rule.subject, rule.summary), &ending);
    let (key, advice) = reason.map_or((ending.as_str(), rule.advice), |(_, advice)| (advice, advice));
    Diagnosis { advice: advice.into(), ..plain(rule.class, summary, facts, key) }
}

/// A line for which the table has particular advice. Sound nodes warn about cgroups and disks too.
fn known_reason(text: &str) -> Option<(String, &'static str)> {
    static TAKEN_LIGHTLY: LazyLock<Regex> =
        LazyLock::new(|| any_of(&[r"\bignoring\b|\[WARNING |(?-i:\b[IW]\d{4} )|level=(info|warn)"]));
    Class::ClusterSetup.rule().advice_when.iter().find_map(|(pattern, advice)| {
        let pattern = any_of(&[pattern]);
        let tells = |line: &&str| pattern.is_match(line.as_bytes()) && !TAKEN_LIGHTLY.is_match(line.as_bytes());
        Some((text.lines().rfind(tells)?.to_owned(), *advice))
    })
}
