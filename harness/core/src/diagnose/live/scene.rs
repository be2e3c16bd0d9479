//! The evidence, indexed, with each object as it was when the attempt failed.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;

use super::api;
use super::finding::Finding;
use crate::diagnose::DeadlineOwner;
use crate::evidence::{
    ApiClient, Caller, ClusterEvent, Evidence, Failure, Object, ObjectRef, Observed, Snapshot, StepEnd, StepRecord,
};
use crate::health;

/// An object deleted this many seconds before its step ended was deleted because the step had failed.
const CLEAN_UP: f64 = 5.0;
/// So was one deleted at any time by a step that says one of these.
const UNDOING: &[&str] =
    &["atomic", "rollback-on-failure", "rolled back", "uninstalled", "hooks failed", "failed pre-", "failed post-"];

pub struct Scene<'a> {
    pub evidence: &'a Evidence,
    pub objects: Vec<Seen<'a>>,
    /// The step that failed, if it was a step.
    pub step: Option<&'a StepRecord>,
    /// Whose deadline it was, if a deadline is what ended the attempt.
    pub waiter: DeadlineOwner,
    pub deadline: f64,
    undid_its_work: bool,
    by_uid: HashMap<&'a str, usize>,
    children: HashMap<&'a str, Vec<usize>>,
}

pub struct Seen<'a> {
    pub observed: &'a Observed,
    pub name: ObjectRef,
    /// As it was at `until`.
    pub object: Object,
    /// The failure, or the earlier moment at which the object was deleted or missed its deadline.
    pub until: f64,
    /// Deleted, or on its way out.
    pub gone: bool,
    pub problem: Option<String>,
    /// Up to `until`, in the order of their last occurrence.
    pub events: Vec<&'a ClusterEvent>,
    pub(super) findings: OnceCell<Vec<Finding>>,
}

impl<'a> Seen<'a> {
    fn new(observed: &'a Observed, events: Vec<&'a ClusterEvent>, until: f64) -> Self {
        let object = observed.object.clone();
        let gone = observed.deleted_at.is_some() || object.terminating();
        let (name, problem) = (object.reference(), health::problem(&object));
        let mut seen = Self { observed, name, object, until, gone, problem, events, findings: OnceCell::new() };
        if gone {
            let leaving = observed.history.iter().find(|snapshot| snapshot.terminating).map(|snapshot| snapshot.at);
            seen.rewind(leaving.or(observed.deleted_at).unwrap_or(until).min(until));
        } else if observed.history.last().is_some_and(|snapshot| snapshot.at > until) {
            seen.rewind(until);
        }
        seen
    }

    fn rewind(&mut self, to: f64) {
        self.until = to;
        self.events.retain(|event| event.first_at <= to);
        let mut value = Value::clone(&self.observed.object);
        if let (Some(then), Some(fields)) = (self.snapshot(), value.as_object_mut()) {
            fields.insert("status".into(), then.status.clone());
            fields.get_mut("metadata").and_then(Value::as_object_mut).map(|meta| meta.remove("deletionTimestamp"));
        }
        self.object = value.into();
        self.problem = health::problem(&self.object);
    }

    fn snapshot(&self) -> Option<&'a Snapshot> {
        self.observed.history.iter().rfind(|snapshot| snapshot.at <= self.until && !snapshot.terminating)
    }

    /// When it entered its present state.
    pub fn since(&self) -> f64 {
        self.snapshot().map_or(self.born(), |snapshot| snapshot.at)
    }

    pub fn born(&self) -> f64 {
        self.observed.created_at.unwrap_or(0.0)
    }

    pub fn is_pod(&self) -> bool {
        self.object.is("", "Pod")
    }

    pub fn phase(&self) -> &str {
        self.object.text("/status/phase")
    }

    /// Whether its kind comes from a CRD, as far as its group tells.
    pub fn is_custom(&self) -> bool {
        let group = self.object.group();
        group.contains('.') && (!group.ends_with(".k8s.io") || group.starts_with("gateway."))
    }

    pub fn events(&self, reason: &'a str) -> impl DoubleEndedIterator<Item = &'a ClusterEvent> {
        self.events.iter().copied().filter(move |event| event.reason == reason)
    }

    /// The statuses of the containers that are not ready, or of all when all are.
    pub fn suspect_containers(&self) -> impl Iterator<Item = &Value> {
        let all_ready = self.object.container_statuses().all(|status| status["ready"] == true);
        self.object.container_statuses().filter(move |status| all_ready || status["ready"] != true)
    }

    /// When a Deployment last exceeded its progress deadline, even if the condition has gone since.
    pub fn missed_deadline(&self) -> Option<f64> {
        let missed = |status: &Value| {
            status["conditions"].as_array().into_iter().flatten().any(|c| c["reason"] == "ProgressDeadlineExceeded")
        };
        let latest = self.observed.history.iter().rev().skip_while(|snapshot| !missed(&snapshot.status));
        let began = latest.take_while(|snapshot| missed(&snapshot.status)).last().map(|snapshot| snapshot.at);
        began.or_else(|| missed(&self.object["status"]).then_some(self.until))
    }
}

impl<'a> Scene<'a> {
    pub fn new(evidence: &'a Evidence) -> Self {
        let mut events: HashMap<&str, Vec<&ClusterEvent>> = HashMap::new();
        for event in &evidence.events {
            events.entry(&event.object_uid).or_default().push(event);
        }
        let step = evidence.steps.last().filter(|_| evidence.failure == Some(Failure::Step));
        let mut scene = Self {
            evidence,
            objects: Vec::new(),
            step,
            waiter: match step.map(|step| step.end) {
                None => DeadlineOwner::HealthCheck,
                Some(StepEnd::TimedOut) => DeadlineOwner::Step,
                Some(StepEnd::Exit(_)) => DeadlineOwner::Installer,
            },
            deadline: step.map_or(evidence.ended_at, |step| step.ended_at),
            undid_its_work: step.is_some_and(|step| UNDOING.iter().any(|word| step.output.contains(word))),
            by_uid: HashMap::new(),
            children: HashMap::new(),
        };
        for (index, observed) in evidence.objects.iter().enumerate() {
            let mut events = events.remove(observed.object.uid()).unwrap_or_default();
            events.sort_by(|a, b| a.last_at.total_cmp(&b.last_at));
            let mut seen = Seen::new(observed, events, evidence.ended_at);
            // The health check knows more: a condition that the suite asks for, a restart.
            if let Some(problem) = scene.listed(&seen) {
                seen.problem = Some(problem.into());
            }
            scene.objects.push(seen);
            scene.by_uid.insert(observed.object.uid(), index);
            if let Some(owner) = observed.object.owner_uid() {
                scene.children.entry(owner).or_default().push(index);
            }
        }
        scene.go_back_to_progress_deadline();
        scene.go_back_to_what_the_step_saw();
        scene
    }

    /// A step gives up on what it last saw. An object that came right just after that is judged as it stood then.
    fn go_back_to_what_the_step_saw(&mut self) {
        let Some(step) = self.step else { return };
        let client = self.client(&Caller::Step(step.name.clone()));
        for seen in self.objects.iter_mut().filter(|seen| seen.problem.is_none() && !seen.gone) {
            let look =
                client.and_then(|client| api::last_look(client, seen)).filter(|at| at + CLEAN_UP >= step.ended_at);
            let look = look.unwrap_or(step.ended_at);
            if seen.born() < look
                && seen.since() > look
                && seen.observed.history.first().is_some_and(|it| it.at <= look)
            {
                seen.rewind(look);
            }
        }
    }

    /// When a progress deadline ended the step, what matters is how things stood when it fired.
    fn go_back_to_progress_deadline(&mut self) {
        let Some(step) = self.step else { return };
        let reported = step.output.to_lowercase().replace(' ', "").contains("progressdeadline");
        let ended_it =
            |at: f64| reported || (step.end != StepEnd::TimedOut && (0.0..2.0).contains(&(step.ended_at - at)));
        let missed = self.objects.iter().filter_map(|seen| Some((seen.observed.object.uid(), seen.missed_deadline()?)));
        let missed: Vec<_> = missed.filter(|(_, at)| ended_it(*at)).collect();
        for (uid, at) in missed {
            let recovered = |seen: &Seen| {
                seen.problem.is_none() && (seen.born()..seen.until).contains(&at) && at >= step.started_at
            };
            let in_family = |seen| self.lineage(seen).any(|owner| owner.object.uid() == uid);
            let family: Vec<bool> = self.objects.iter().map(|seen| recovered(seen) && in_family(seen)).collect();
            for (seen, _) in self.objects.iter_mut().zip(family).filter(|(_, kin)| *kin) {
                seen.rewind(at);
                // Its spec may have moved on, and then the old status says nothing true beside it.
                if seen.object.uid() == uid {
                    seen.problem = Some("has exceeded its progress deadline".into());
                }
            }
            if self.by_uid(uid).is_some_and(|deployment| deployment.problem.is_some()) {
                (self.waiter, self.deadline) = (DeadlineOwner::Progress, self.deadline.min(at));
            }
        }
    }

    fn listed(&self, seen: &Seen) -> Option<&'a str> {
        let problem = self.evidence.problems.iter().find(|problem| problem.object.as_ref() == Some(&seen.name));
        problem.filter(|_| !seen.gone).map(|problem| problem.message.as_str())
    }

    /// The unhealthy objects that may be why the attempt failed.
    pub fn suspects(&self) -> impl Iterator<Item = &Seen<'a>> {
        // One that is not listed was ignored by the suite or is not this attempt's, unless it has gone or healed since.
        let past = |seen: &Seen| seen.observed.touched && (seen.gone || seen.until < self.evidence.ended_at);
        self.objects.iter().filter(move |seen| self.is_troubled(seen) && (self.listed(seen).is_some() || past(seen)))
    }

    /// Unhealthy at the failure, or until the failing step removed what it had made.
    pub fn is_troubled(&self, seen: &Seen) -> bool {
        let undone = |step: &StepRecord| {
            let on_failing = self.undid_its_work || seen.until + CLEAN_UP >= step.ended_at;
            on_failing && seen.observed.created_at.is_some_and(|at| at >= step.started_at)
        };
        seen.problem.is_some() && (!seen.gone || self.step.is_some_and(undone))
    }

    pub fn by_uid(&self, uid: &str) -> Option<&Seen<'a>> {
        self.by_uid.get(uid).map(|&index| &self.objects[index])
    }

    /// Of several that had the name, the last.
    pub fn by_name(&self, name: &ObjectRef) -> Option<&Seen<'a>> {
        self.objects.iter().filter(|seen| seen.name == *name).max_by(|a, b| a.born().total_cmp(&b.born()))
    }

    pub fn children(&self, seen: &Seen) -> Vec<&Seen<'a>> {
        self.children.get(seen.object.uid()).into_iter().flatten().map(|&index| &self.objects[index]).collect()
    }

    /// The object, its owner, and so on up. Bounded, since owners can form a ring.
    pub fn lineage<'s>(&'s self, seen: &'s Seen<'a>) -> impl Iterator<Item = &'s Seen<'a>> {
        std::iter::successors(Some(seen), |seen| self.by_uid(seen.object.owner_uid()?)).take(8)
    }

    /// The Deployment, Job or the like that an object belongs to, or else the object itself.
    pub fn workload(&self, name: Option<&ObjectRef>) -> Option<&Seen<'a>> {
        let seen = self.by_name(name?)?;
        let is_workload = |owner: &&Seen| ["apps", "batch"].contains(&owner.object.group());
        Some(self.lineage(seen).filter(is_workload).last().unwrap_or(seen))
    }

    /// The Job that succeeded in spite of this pod.
    pub fn job_that_got_past<'s>(&'s self, pod: &'s Seen<'a>) -> Option<&'s Seen<'a>> {
        self.lineage(pod).nth(1).filter(|job| job.object.is("batch", "Job") && job.problem.is_none())
    }

    pub fn client(&self, caller: &Caller) -> Option<&'a ApiClient> {
        self.evidence.api_clients.iter().rfind(|client| client.caller == *caller)
    }

    /// The names that whoever ran the install chose, and the software did not.
    pub fn chosen_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for Seen { object, .. } in &self.objects {
            names.push(object.namespace());
            names.push(object.text("/metadata/annotations/meta.helm.sh~1release-name"));
            names.push(object.text("/metadata/labels/app.kubernetes.io~1instance"));
            names.push(if object.is("", "Node") { object.name() } else { "" });
        }
        names.sort_unstable();
        names.dedup();
        names
    }
}
