//! The part of a health check that waits for an operator to come to rest, and tells of one that never does.

use super::children;
use super::closing::{Look, View};
use super::controllers::{self, Written};
use super::objects::Objects;
use crate::class::Class;
use crate::evidence::Object;
use crate::health::Warning;

/// An operator that has written nothing for this long is at rest.
const QUIET: f64 = 6.0;
/// The same, while a resource looks unfinished or has not been acted on.
const QUIET_WITH_WORK_WAITING: f64 = 20.0;
/// A Lease of 15 s, which is usual, has a new holder by then.
const ELECTION: f64 = 30.0;
/// After so many writes in one check, further ones are a heartbeat and no progress.
const MOST_WRITES: usize = 3;
/// Writes that are at most `APART`, and go on for `ENDLESS`, will not end.
const APART: f64 = 3.5;
const ENDLESS: f64 = 20.0;

impl View<'_> {
    pub(super) fn rest(&self, look: &mut Look) {
        let objects = self.objects;
        let last_progress = |written: &Written| {
            written.times.iter().copied().filter(|at| *at >= self.check_began).take(MOST_WRITES).last()
        };
        let last_work = objects.pod_writes.all().filter_map(last_progress).fold(self.healthy_since, f64::max);
        let quiet = if self.has_work_waiting() { QUIET_WITH_WORK_WAITING } else { QUIET };
        let quiet = if awaits_a_leader(objects) { ELECTION } else { quiet };
        let resources = children::resources(objects);
        let is_busy = !resources.is_empty() && self.now < last_work + quiet;

        let mut may_be_endless = false;
        let family = resources.into_iter().chain(children::all(objects).into_iter().map(|child| child.seen));
        for object in family.map(|seen| &seen.object).filter(|object| (self.counts)(object)) {
            match objects.pod_writes.of(object).and_then(|written| self.rewritten_since(written)) {
                Some(since) if self.now >= since + ENDLESS => look.warnings.push(endless(object)),
                Some(_) => may_be_endless = true,
                None => {}
            }
        }
        if (is_busy || may_be_endless) && self.now < self.deadline {
            look.undecided.get_or_insert_with(|| "the operator to come to rest".into());
        }
    }

    /// An operator that has written since a resource was made need not write a status too.
    fn has_work_waiting(&self) -> bool {
        let objects = self.objects;
        let last_write = objects.pod_writes.all().filter_map(|written| written.times.back().copied()).reduce(f64::max);
        let existing = children::resources(objects).into_iter().filter(|seen| seen.deleted_at.is_none());
        existing.filter(|seen| (self.counts)(&seen.object)).any(|seen| {
            let has_status = seen.object["status"].is_object();
            last_write < seen.created_at || (has_status && controllers::is_unsettled(&seen.object, objects))
        })
    }

    /// The first of the writes that have followed each other closely until now.
    fn rewritten_since(&self, written: &Written) -> Option<f64> {
        let mut since = self.now;
        for at in written.times.iter().rev() {
            if since - at > APART {
                break;
            }
            since = *at;
        }
        (since < self.now).then_some(since)
    }
}

/// Whether a Lease is still held by a pod that is gone.
fn awaits_a_leader(objects: &Objects) -> bool {
    let gone = objects.all().filter(|seen| seen.object.is("", "Pod") && seen.deleted_at.is_some());
    let gone: Vec<&str> = gone.map(|seen| seen.object.name()).collect();
    let is_running = |name: &str| objects.index.of_kind("", "Pod").any(|pod| pod.name() == name);
    let mut leases = objects.index.of_kind("coordination.k8s.io", "Lease");
    leases.any(|lease| gone.iter().any(|name| lease.is_held_by(name) && !is_running(name)))
}

fn endless(object: &Object) -> Warning {
    let message =
        format!("is rewritten without end: a pod has changed it every few seconds, or faster, for over {ENDLESS}s");
    Warning { class: Class::NotIdempotent, object: object.reference(), message }
}
