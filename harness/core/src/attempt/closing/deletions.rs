//! What was deleted and does not go.

use super::{Look, View};
use crate::evidence::{Object, Observed};
use crate::faults::SlowTermination;
use crate::health;

/// What begins to go this soon after a step was deleted by it, through the garbage collector.
const CASCADE: f64 = 2.0;
/// These let a pod go by themselves.
const PASSING: [&str; 3] = ["foregroundDeletion", "batch.kubernetes.io/job-tracking", SlowTermination::FINALIZER];

impl View<'_> {
    pub(super) fn terminating(&self, seen: &Observed, look: &mut Look) {
        let object = &seen.object;
        let Some(began) = seen.terminating_since() else { return };
        if self.objects.as_it_was(object).is_some_and(Object::terminating) {
            return;
        }
        let is_pod = object.is("", "Pod");
        let is_held = object.list("/metadata/finalizers").iter().any(|name| !PASSING.iter().any(|known| name == known));
        let has_stopped = health::has_ended(object) || object["metadata"]["deletionGracePeriodSeconds"] == 0;
        let is_stuck = if is_pod { is_held && has_stopped } else { began <= self.check_began + CASCADE };
        if is_pod && is_held && !has_stopped && self.now < self.deadline {
            look.undecided = Some(format!("{} to stop", object.reference()));
        } else if is_stuck {
            look.problems.push(health::still_terminating(object).problem(object));
        }
    }
}
