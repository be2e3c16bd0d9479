//! Which findings count: not those that the user has accepted, nor those that the base of the change has too.

mod accepted;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use accepted::{ACCEPTED_FILE, Accepted, AcceptedFile};

use crate::results::{Excuse, ProbeResult, ResultClass, Status};

#[derive(Debug, Clone, Default)]
pub struct Gate {
    pub accepted: Vec<Accepted>,
    /// `--since`
    pub since: Option<String>,
    /// The base is also the release to upgrade from, as the user named no other.
    pub upgrades_from_base: bool,
    /// What the probes that need no attempt find at the base, by fingerprint.
    found_at_base: BTreeMap<String, ProbeResult>,
    /// Whether each finding's suite fails at the base too, by fingerprint.
    fails_at_base: BTreeMap<String, bool>,
}

impl Gate {
    pub fn add_rows_of_base(&mut self, rows: Vec<ProbeResult>) {
        let findings = rows.into_iter().filter(|row| row.status == Status::Finding);
        self.found_at_base.extend(findings.filter_map(|row| Some((row.fingerprint.clone()?, row))));
    }

    pub fn add_try_at_base(&mut self, fingerprint: &str, fails: bool) {
        self.fails_at_base.insert(fingerprint.into(), fails);
    }

    /// `None` for a flaw that counts.
    pub fn known(&self, fingerprint: &str) -> Option<Excuse> {
        let is_old = self.found_at_base.contains_key(fingerprint) || self.fails_at_base.get(fingerprint) == Some(&true);
        let is_accepted = self.accepted.iter().any(|entry| entry.fingerprint == fingerprint);
        is_accepted.then_some(Excuse::Accepted).or(is_old.then_some(Excuse::Old))
    }

    pub fn mark(&self, rows: &mut [ProbeResult]) {
        for row in rows {
            if row.status == Status::Finding {
                row.known = row.fingerprint.as_deref().and_then(|fingerprint| self.known(fingerprint));
            }
            // A change that mends a broken chart must be able to pass.
            if self.upgrades_from_base && row.status == Status::Error && row.class == Some(ResultClass::Precondition) {
                row.summary = format!("the base could not be installed: {}", row.summary);
                (row.status, row.class) = (Status::NotTried, None);
            }
        }
    }

    /// A line on each finding of the base that is gone.
    pub fn mended(&self, rows: &[ProbeResult]) -> Vec<String> {
        let gone = self.found_at_base.iter().filter(|(fingerprint, old)| is_gone(fingerprint, &old.name, rows));
        gone.map(|(_, old)| format!("{}: {}", old.name, old.summary)).collect()
    }

    /// A line on each accepted finding that is gone.
    pub fn no_longer_found(&self, rows: &[ProbeResult]) -> Vec<String> {
        let gone = self.accepted.iter().filter(|entry| is_gone(&entry.fingerprint, &entry.probe, rows));
        gone.map(|entry| format!("{} in {ACCEPTED_FILE}: {}", entry.fingerprint, entry.summary)).collect()
    }
}

/// Whether the probe that showed a flaw has been tried, and nothing showed it. `render` answers for `render-KEY`.
fn is_gone(fingerprint: &str, probe: &str, rows: &[ProbeResult]) -> bool {
    let is_its_kind = |row: &&ProbeResult| probe.strip_prefix(&row.name).is_some_and(|rest| rest.starts_with('-'));
    let kind = rows.iter().filter(|row| row.attempts.is_empty() || row.fault != "none").find(is_its_kind);
    let was_tried = match rows.iter().find(|row| row.name == probe).or(kind) {
        Some(row) => row.status.is_judged(),
        None => probe.is_empty() && rows.iter().all(|row| row.status.is_judged()),
    };
    was_tried && rows.iter().all(|row| row.fingerprint.as_deref() != Some(fingerprint))
}
