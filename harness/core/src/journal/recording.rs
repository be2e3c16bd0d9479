//! A journal as it grows, kept to a size that does not depend on how much the software writes or prints.

use std::collections::HashMap;

use super::{Entry, Observation};
use crate::evidence::{Object, StepEnd};
use crate::health;

/// So many versions of an object in one state are kept, and then only the latest.
const REPEATS: usize = 8;
/// The bytes of output that are kept whole. After those, only the end of what a command prints, unless a step fails.
const OUTPUT: usize = 4 << 20;
const END_OF_OUTPUT: usize = 16 << 10;

#[derive(Default)]
pub struct Recording {
    /// `None` for a version that a later one has replaced.
    entries: Vec<Option<Entry>>,
    /// By uid.
    runs: HashMap<String, RunOfVersions>,
    output: usize,
    latest_at: f64,
}

/// Versions of one object that all show the same state.
struct RunOfVersions {
    state: (String, bool, bool),
    length: usize,
    latest: usize,
}

impl Recording {
    /// What is to be observed, and then pushed.
    pub fn entry(&mut self, at: f64, mut saw: Observation) -> Entry {
        if let Observation::StepEnded { end: StepEnd::Exit(0), output, .. }
        | Observation::HealthRunEnded { output, .. } = &mut saw
        {
            self.output += output.len();
            if self.output > OUTPUT && output.len() > END_OF_OUTPUT {
                *output = end_of(output);
            }
        }
        self.latest_at = self.latest_at.max(at);
        Entry { at: self.latest_at, saw }
    }

    /// `was_decisive` if the attempt moved on at this entry: a replay must then find each object as it was.
    pub fn push(&mut self, entry: Entry, was_decisive: bool) {
        if let Observation::Changed { object, edited } = &entry.saw {
            self.replace_repeat(object, *edited);
        }
        self.entries.push(Some(entry));
        if was_decisive {
            self.runs.clear();
        }
    }

    fn replace_repeat(&mut self, object: &Object, edited: bool) {
        // The kubelet paces these, and the health check counts them.
        if object.is("", "Pod") || object.is("", "Event") {
            return;
        }
        let (state, latest) = ((health::state(object), object.terminating(), edited), self.entries.len());
        match self.runs.get_mut(object.uid()).filter(|run| run.state == state) {
            Some(run) => {
                if run.length > REPEATS {
                    self.entries[run.latest] = None;
                }
                (run.length, run.latest) = (run.length + 1, latest);
            }
            None => drop(self.runs.insert(object.uid().into(), RunOfVersions { state, length: 1, latest })),
        }
    }

    pub fn into_entries(self) -> Vec<Entry> {
        self.entries.into_iter().flatten().collect()
    }
}

/// In whole lines, as half of a secret could not be masked.
fn end_of(output: &str) -> String {
    let tail = &output[output.ceil_char_boundary(output.len() - END_OF_OUTPUT)..];
    let lines = tail.split_once('\n').map_or("", |(_, lines)| lines);
    format!("[{} bytes left out]\n{lines}", output.len() - lines.len())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_object_that_is_rewritten_without_pause_keeps_its_first_versions_its_last_and_those_that_were_judged() {
        let mut recording = Recording::default();
        for number in 0..10_000 {
            let object =
                json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"uid": "a"}, "data": {"n": number}});
            let entry = recording.entry(number.into(), Observation::Changed { object: object.into(), edited: true });
            recording.push(entry, number == 9_995);
        }
        let kept: Vec<_> = recording.into_entries().iter().map(|entry| entry.at as u32).collect();
        assert_eq!(kept, [0, 1, 2, 3, 4, 5, 6, 7, 9_995, 9_996, 9_997, 9_998, 9_999]);
    }

    #[test]
    fn of_many_loud_steps_only_the_end_is_kept_unless_one_fails() {
        let mut recording = Recording::default();
        let mut kept = |code| {
            let output = "a line\n".repeat(70_000) + "the last\n";
            let saw = Observation::StepEnded { started_at: 0.0, ended_at: 0.0, end: StepEnd::Exit(code), output };
            let Observation::StepEnded { output, .. } = recording.entry(0.0, saw).saw else { unreachable!() };
            assert!(output.ends_with("\nthe last\n"));
            output.len()
        };
        let total: usize = (0..200).map(|_| kept(0)).sum();
        assert!(total < OUTPUT + 200 * END_OF_OUTPUT, "{total}");
        assert_eq!(kept(1), 490_009);
    }
}
