//! Deciding an attempt again from its journal, and making a journal smaller without changing what it decides.

use std::collections::HashSet;

use super::objects::CONTEXT;
use super::{Conclusion, StateMachine};
use crate::evidence::{Mask, Object};
use crate::journal::{Entry, Journal, Observation};

/// `None` for a journal that ends before its attempt does.
pub fn replay(journal: &Journal) -> Option<Conclusion> {
    let mut machine = StateMachine::new(&journal.spec);
    machine.known.readings = journal.readings.clone();
    journal.entries.iter().for_each(|entry| drop(machine.observe(entry)));
    machine.conclusion().cloned()
}

/// The conclusion that was `decided`, with no secret in it.
///
/// A replay of the masked journal words it, since a summary that quotes part of a secret could not be masked later.
/// Should the masking have changed what is decided, the decision stands.
pub fn as_shown(mut decided: Conclusion, masked: &Journal, mask: &Mask) -> Conclusion {
    let verdict = |conclusion: &Conclusion| {
        (conclusion.result.verdict, conclusion.result.class.clone(), conclusion.result.recovery)
    };
    if let Some(replayed) = replay(masked).filter(|replayed| verdict(replayed) == verdict(&decided)) {
        return replayed;
    }
    mask.evidence(&mut decided.evidence);
    decided.evidence.readings = masked.readings.clone();
    decided.result.mask(mask);
    decided.timeline.iter_mut().for_each(|moment| moment.text = mask.text(&moment.text));
    decided
}

/// The journal less what its verdict does not read, if a replay then still gives the same result.
pub fn trimmed(journal: Journal) -> Journal {
    let result = |journal: &Journal| replay(journal).map(|conclusion| conclusion.result);
    let (spec, readings) = (journal.spec.clone(), journal.readings.clone());
    let smaller = Journal { entries: without_bystanders(&journal.entries), spec, readings, ..journal };
    if result(&smaller) == result(&journal) { smaller } else { journal }
}

/// Most of a cluster is roles and the like that were there before, and that nothing refers to.
fn without_bystanders(entries: &[Entry]) -> Vec<Entry> {
    let changed = entries.iter().filter_map(|entry| match &entry.saw {
        Observation::Changed { object, .. } | Observation::Deleted(object) => Some(object),
        _ => None,
    });
    let mentioned: HashSet<&str> =
        changed.flat_map(|object| [Some(object.uid()), object.owner_uid()]).flatten().collect();
    let matters = |object: &Object| {
        let is_built_in = !object.group().contains('.') || object.group().ends_with(".k8s.io");
        mentioned.contains(object.uid()) || CONTEXT.contains(&object.kind()) || !is_built_in
    };
    entries
        .iter()
        .filter(|entry| !matches!(&entry.saw, Observation::Present(object) if !matters(object)))
        .cloned()
        .collect()
}
