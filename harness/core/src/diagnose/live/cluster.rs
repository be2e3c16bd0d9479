//! The diagnosis of a cluster that could not be made, or was lost.

use super::candidate::untimed;
use super::reader::Reader;
use crate::diagnose::advice::particular;
use crate::diagnose::display::sentence;
use crate::diagnose::fingerprint::fingerprint;
use crate::diagnose::{Class, Diagnosis};
use crate::evidence::Evidence;
use crate::facts::{Reading, Source, Support};

pub fn failed(evidence: &Evidence, reader: &Reader, message: &str) -> Diagnosis {
    let (class, entry) = (Class::ClusterSetup, Class::ClusterSetup.entry());
    let told = reader.read(Source::Node, message);
    let reason = known_reason(&told).or_else(|| {
        evidence.node_logs.iter().find_map(|log| {
            let (line, advice) = known_reason(&reader.read(Source::Node, &log.text))?;
            Some((format!("{}: {line}", log.node), advice))
        })
    });
    // kind says which of its commands failed, and then prints that command's output, which ends in the reason.
    let what_failed = told.deciding.map(|error| error.text);
    let last_words = told.ending.filter(|ending| ending.is_error || what_failed.is_none()).map(|ending| ending.text);
    let ending = last_words.or(what_failed.clone()).unwrap_or_default();
    let lines = what_failed.iter().chain([&ending]).chain(reason.iter().map(|(line, _)| line));
    let mut facts: Vec<_> = lines.map(untimed).collect();
    facts.dedup();
    let summary = sentence(&format!("{} {}", entry.subject, entry.summary), &ending);
    let (key, advice) = reason.map_or((ending.as_str(), entry.advice), |(_, advice)| (advice, advice));
    Diagnosis {
        evidence: facts,
        advice: advice.into(),
        fingerprint: fingerprint(class, key, &[]),
        ..Diagnosis::new(class, Support::Stated, summary)
    }
}

/// The latest line for which there is particular advice.
fn known_reason(reading: &Reading) -> Option<(String, &'static str)> {
    let mut errors = reading.of_the_machine.iter().rev();
    errors.find_map(|error| Some((error.text.clone(), particular(Class::ClusterSetup, error.fact.root)?)))
}
