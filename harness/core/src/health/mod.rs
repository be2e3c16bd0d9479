//! Whether a set of objects is healthy: a function from data to data.

mod condition;
mod custom;
mod finding;
mod job;
mod objects;
mod service;
mod status;
#[cfg(test)]
mod tests;
mod webhook;
mod wording;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use finding::{Finding, Warning, assess, still_terminating};
pub use objects::Objects;
pub use status::{Unhealthy, judge, problem, restarts, state};

use crate::evidence::{Object, ObjectRef, Problem};
use crate::suite::{Condition, Pattern};

/// The health of many objects, kept up to date one change at a time.
pub struct Tally<'a> {
    conditions: &'a [Condition],
    /// For each of `conditions`, the objects that must have it.
    bearers: Vec<HashSet<String>>,
    /// By uid. The value is the object's restarts so far.
    judged: HashMap<String, u64>,
    problems: BTreeMap<String, Problem>,
}

impl<'a> Tally<'a> {
    pub fn new(conditions: &'a [Condition]) -> Self {
        let bearers = vec![HashSet::new(); conditions.len()];
        Self { conditions, bearers, judged: HashMap::new(), problems: BTreeMap::new() }
    }

    /// Takes in the latest version of an object. One that is not `in_scope` counts only for `conditions`,
    /// and `is_a` tells whether it is of a resource named there. Gives back a restart, which leaves no lasting problem.
    pub fn see(&mut self, object: &Object, in_scope: bool, is_a: impl Fn(&str) -> bool) -> Option<Problem> {
        let before = self.judged.get(object.uid()).copied();
        self.forget(object);
        let mut message = if in_scope { problem(object) } else { None };
        for (condition, bearers) in self.conditions.iter().zip(&mut self.bearers) {
            if is_a(&condition.resource) {
                bearers.insert(object.uid().into());
                message = message.or_else(|| status::lacks(object, &condition.r#type));
            }
        }
        let about = |message| Problem::of(object.reference(), message);
        if let Some(message) = message {
            self.problems.insert(object.uid().into(), about(message));
        }
        if !in_scope || state(object).is_empty() {
            return None;
        }
        let now = restarts(object);
        self.judged.insert(object.uid().into(), now);
        (before.is_some_and(|before| now > before) && !object.terminating()).then(|| about("restarted".into()))
    }

    pub fn forget(&mut self, object: &Object) {
        self.judged.remove(object.uid());
        self.problems.remove(object.uid());
        for bearers in &mut self.bearers {
            bearers.remove(object.uid());
        }
    }

    pub fn is_healthy(&self) -> bool {
        self.problems.is_empty() && self.bearers.iter().all(|bearers| !bearers.is_empty())
    }

    /// Whether there was nothing whose health could be judged.
    pub fn is_vacuous(&self) -> bool {
        self.judged.is_empty() && self.conditions.is_empty()
    }

    /// In the order of the objects' names.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems: Vec<_> = self.problems.values().cloned().collect();
        problems.sort_by(|a, b| a.object.cmp(&b.object));
        let unborne = self.conditions.iter().zip(&self.bearers).filter(|(_, bearers)| bearers.is_empty());
        problems.extend(unborne.map(|(condition, _)| {
            Problem::without_object(format!(
                "there is no {} to have the condition {}",
                condition.resource, condition.r#type
            ))
        }));
        problems
    }
}

/// Whether `healthy.ignore` names this object.
pub fn is_ignored(ignore: &[Pattern], object: &ObjectRef) -> bool {
    let in_full = || format!("{}/{}/{}", object.kind.to_lowercase(), object.namespace, object.name);
    !ignore.is_empty() && Pattern::admits(ignore, &[object.path(), in_full()])
}

/// The problems in one line: the first, and how many more there are.
pub fn summary(problems: &[Problem]) -> String {
    let Some(first) = problems.first() else { return String::new() };
    let subject = first.object.as_ref().map(|object| format!("{object} ")).unwrap_or_default();
    match problems.len() - 1 {
        0 => format!("{subject}{}", first.message),
        more => format!("{subject}{} (and {more} more)", first.message),
    }
}
