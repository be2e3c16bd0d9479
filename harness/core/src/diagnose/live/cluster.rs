//! The diagnosis of a cluster that could not be made, or was lost.

use super::candidate::untimed;
use super::reader::TextReader;
use crate::diagnose::advice::cluster_setup;
use crate::diagnose::fingerprint::fingerprint;
use crate::diagnose::summary::sentence;
use crate::diagnose::{Class, Diagnosis};
use crate::evidence::Evidence;
use crate::facts::{Reading, Support, TextSource};

pub fn failed(evidence: &Evidence, reader: &TextReader, message: &str) -> Diagnosis {
    let (class, entry) = (Class::ClusterSetup, Class::ClusterSetup.entry());
    let told = reader.read(TextSource::Node, message);
    let reason = known_reason(&told).or_else(|| {
        evidence.node_logs.iter().find_map(|log| {
            let (line, advice) = known_reason(&reader.read(TextSource::Node, &log.text))?;
            Some((format!("{}: {line}", log.node), advice))
        })
    });
    // kind says which of its commands failed, and then prints that command's output, which ends in the reason.
    let what_failed = told.deciding.map(|error| error.text);
    let last_words = told.ending.filter(|ending| ending.is_error || what_failed.is_none()).map(|ending| ending.text);
    // kubeadm's general hints go to another stream, and can come after its error.
    let phase = message.lines().find(|line| line.contains("error execution phase")).map(String::from);
    let kubelet = evidence.node_logs.iter().find_map(|log| why_the_kubelet_exited(&log.text));
    let kubelet = kubelet.filter(|_| phase.is_some()).map(|why| format!("the kubelet exits: {why}"));
    let ending = kubelet.or(phase).or(last_words).or(what_failed.clone()).unwrap_or_default();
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

/// The kubelet's last error before systemd last saw it exit.
fn why_the_kubelet_exited(journal: &str) -> Option<&str> {
    let (before, _) = journal.rsplit_once("kubelet.service: Main process exited")?;
    let mut its_own = before.lines().rev().filter_map(|line| line.split_once(" kubelet[")?.1.split_once("]: "));
    its_own.find_map(|(_, line)| line.split_once(" err=").map(|(_, error)| error.trim_matches('"')))
}

/// The latest line for which there is particular advice.
fn known_reason(reading: &Reading) -> Option<(String, &'static str)> {
    let mut errors = reading.of_the_machine.iter().rev();
    errors.find_map(|error| Some((error.text.clone(), cluster_setup(error.fact.root)?)))
}
