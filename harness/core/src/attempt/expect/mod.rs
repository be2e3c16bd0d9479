//! A step's `expect`: what it did to a running system, judged once the cluster is healthy again.

mod changes;
mod children;
mod data;
mod downtime;
mod kubernetes;
mod leftovers;

pub use leftovers::left_behind;

use super::Known;
use super::check::is_ignored;
use super::objects::Objects;
use crate::class::Class;
use crate::evidence::{Object, Problem};
use crate::journal::{Availability, Observation};
use crate::suite::Step;

/// What one step is judged on.
#[derive(Default)]
pub struct Expectations {
    /// When the step began, and the objects then, in the order of their uids.
    at: f64,
    objects: Vec<Object>,
    availability: Vec<Availability>,
    /// The uids of evicted pods that could run on no other node.
    stranded: Vec<String>,
    /// Why its action could not be done.
    pub blocked: Option<Problem>,
}

impl Expectations {
    pub fn of(step: &Step, known: &Known) -> Self {
        let objects = known.objects.existing().filter(|_| step.needs_a_running_system()).cloned().collect();
        Self { at: known.now, objects, ..Self::default() }
    }

    /// The same object when the step began.
    fn version_of(&self, object: &Object) -> Option<&Object> {
        let place = self.objects.binary_search_by(|other| other.uid().cmp(object.uid())).ok()?;
        Some(&self.objects[place])
    }

    fn had(&self, object: &Object) -> bool {
        self.version_of(object).is_some()
    }

    pub fn observe(&mut self, saw: &Observation) {
        match saw {
            Observation::Measured(availability) => self.availability.clone_from(availability),
            Observation::Stranded { uid } => self.stranded.push(uid.clone()),
            Observation::EvictionBlocked { pod, budget } => {
                let message = format!("allows no disruption even with all its pods ready, so {pod} cannot be evicted");
                self.blocked = Some(Problem::of(budget.clone(), message).classed(Class::EvictionBlocked));
            }
            _ => {}
        }
    }

    /// Whether time may yet change what is judged.
    pub fn is_worth_waiting(&self, step: &Step, known: &Known) -> bool {
        let lag_behind =
            || children::lagging(self, &known.objects).iter().any(|problem| !is_ignored_one(problem, known));
        is_anything_leaving(&known.objects) || (step.expect.children_follow && lag_behind())
    }

    /// Those that the step broke, the most harmful first. What was measured goes into `known`.
    pub fn broken(&self, step: &Step, known: &mut Known) -> Vec<Problem> {
        let expect = &step.expect;
        let mut problems = Vec::new();
        if expect.keeps_data {
            problems.extend(data::at_risk(&step.name, self, known));
        }
        if let Some(limit) = expect.max_downtime {
            problems.extend(downtime::over_limit(&step.name, limit.as_secs_f64(), self, known));
        }
        if expect.no_changes {
            problems.extend(changes::made(self, &known.objects));
        }
        if expect.no_leftovers {
            problems.extend(leftovers::unwanted(&step.name, known));
        }
        if expect.children_follow {
            problems.extend(children::astray(&step.name, self, known));
        }
        problems.into_iter().filter(|problem| !is_ignored_one(problem, known)).collect()
    }
}

fn is_ignored_one(problem: &Problem, known: &Known) -> bool {
    let mut named = known.objects.all().filter(|seen| Some(seen.object.reference()) == problem.object);
    named.any(|seen| is_ignored(known.spec, &seen.object, &known.objects))
}

/// Whether something that the steps set going has yet to go, such as an old pod in its grace period.
fn is_anything_leaving(objects: &Objects) -> bool {
    let has_lost_its_owner = |object: &Object| object.owner_uid().is_some_and(|owner| objects.is_deleted(owner));
    objects.existing().any(|object| (object.terminating() || has_lost_its_owner(object)) && objects.is_touched(object))
}
