//! Whether every object's own status is healthy, kept up to date one change at a time.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::condition::{self, observed_generation};
use super::custom::Custom;
use super::{Index, assess, status};
use crate::evidence::{Object, Problem};
use crate::suite::Condition;

pub struct Tally<'a> {
    conditions: &'a [Condition],
    /// For each of `conditions`, the objects that must have it.
    bearers: Vec<HashSet<String>>,
    /// By uid. The value is the object's restarts so far.
    judged: HashMap<String, u64>,
    /// By uid: those that look unhealthy by themselves. The other objects may show that they are not.
    suspects: BTreeMap<String, Object>,
    /// By uid: those that lack one of `conditions`.
    lacking: BTreeMap<String, Problem>,
}

impl<'a> Tally<'a> {
    pub fn new(conditions: &'a [Condition]) -> Self {
        Self {
            conditions,
            bearers: vec![HashSet::new(); conditions.len()],
            judged: Default::default(),
            suspects: Default::default(),
            lacking: Default::default(),
        }
    }

    /// Takes in the latest version of an object. One that is not `in_scope` counts only for `conditions`, and `is_a`
    /// tells whether it is of a resource named there. Gives back a restart, which leaves no lasting problem.
    pub fn see(
        &mut self,
        index: &Index,
        object: &Object,
        in_scope: bool,
        is_a: impl Fn(&str) -> bool,
    ) -> Option<Problem> {
        let before = self.judged.get(object.uid()).copied();
        self.forget(object);
        for (condition, bearers) in self.conditions.iter().zip(&mut self.bearers) {
            if is_a(&condition.resource) {
                bearers.insert(object.uid().into());
                if let Some(message) = lacks(index, object, &condition.r#type) {
                    self.lacking.entry(object.uid().into()).or_insert(Problem::of(object.reference(), message));
                }
            }
        }
        if !in_scope || status::state(object).is_empty() {
            return None;
        }
        if status::judge(object).is_some() {
            self.suspects.insert(object.uid().into(), object.clone());
        }
        let now = status::restarts(object);
        self.judged.insert(object.uid().into(), now);
        let restarted = before.is_some_and(|before| now > before) && !object.terminating();
        restarted.then(|| Problem::of(object.reference(), "restarted"))
    }

    pub fn forget(&mut self, object: &Object) {
        self.judged.remove(object.uid());
        self.suspects.remove(object.uid());
        self.lacking.remove(object.uid());
        for bearers in &mut self.bearers {
            bearers.remove(object.uid());
        }
    }

    pub fn is_healthy(&self, index: &Index) -> bool {
        self.lacking.is_empty()
            && self.bearers.iter().all(|bearers| !bearers.is_empty())
            && self.unhealthy(index).next().is_none()
    }

    /// Whether there was nothing whose health could be judged.
    pub fn is_vacuous(&self) -> bool {
        self.judged.is_empty() && self.conditions.is_empty()
    }

    fn unhealthy(&self, index: &Index) -> impl Iterator<Item = (&String, Problem)> {
        self.suspects.iter().filter_map(move |(uid, object)| {
            Some((uid, assess(index, object).filter(|finding| finding.fails)?.problem(object)))
        })
    }

    /// In the order of the objects' names.
    pub fn problems(&self, index: &Index) -> Vec<Problem> {
        let mut by_uid = self.lacking.clone();
        by_uid.extend(self.unhealthy(index).map(|(uid, problem)| (uid.clone(), problem)));
        let mut problems: Vec<_> = by_uid.into_values().collect();
        problems.sort_by(|a, b| a.object.cmp(&b.object));
        let unborne = self.conditions.iter().zip(&self.bearers).filter(|(_, bearers)| bearers.is_empty());
        problems.extend(unborne.map(|(Condition { resource, r#type }, _)| {
            Problem::without_object(format!("there is no {resource} to have the condition {type}"))
        }));
        problems
    }
}

/// A problem unless the object's present generation has this condition True.
fn lacks(index: &Index, object: &Object, r#type: &str) -> Option<String> {
    status::lacks(object, r#type).or_else(|| {
        let generation = object.number("/metadata/generation")?;
        let own = condition::StatusCondition::find(&object["status"], r#type)?.generation();
        let observed = own.or(observed_generation(&object["status"]))?;
        (observed < generation && Custom::new(object, index.crd_of(object)).counts_generations())
            .then(|| format!("is at generation {generation}, and its {type}=True is of generation {observed}"))
    })
}
