//! The evidence, indexed, with each object as it was when the attempt failed.

use std::collections::HashMap;

use super::reader::TextReader;
use super::requests;
use super::tracked::Tracked;
use crate::diagnose::DeadlineOwner;
use crate::evidence::owners;
use crate::evidence::{ApiClient, Caller, ClusterEvent, Evidence, Failure, Object, ObjectRef, StepEnd, StepRecord};
use crate::facts::{Reading, RootError, TextSource};

/// An object deleted this many seconds before its step ended was deleted because the step had failed.
const CLEAN_UP: f64 = 5.0;

pub struct FailedAttempt<'a> {
    pub evidence: &'a Evidence,
    pub reader: &'a TextReader<'a>,
    /// Of the step that failed, or else of `healthy.run`.
    pub output: Reading,
    pub objects: Vec<Tracked<'a>>,
    /// The step that failed, if it was a step.
    pub step: Option<&'a StepRecord>,
    /// Whose deadline it was, if a deadline is what ended the attempt.
    pub waiter: DeadlineOwner,
    pub deadline: f64,
    by_uid: HashMap<&'a str, usize>,
    children: HashMap<&'a str, Vec<usize>>,
}

impl<'a> FailedAttempt<'a> {
    pub fn new(evidence: &'a Evidence, reader: &'a TextReader<'a>) -> Self {
        let mut events: HashMap<&str, Vec<&ClusterEvent>> = HashMap::new();
        for event in &evidence.events {
            events.entry(&event.object_uid).or_default().push(event);
        }
        let step = evidence.steps.last().filter(|_| evidence.failure == Some(Failure::Step));
        let output = match (step, &evidence.failure) {
            (Some(step), _) => reader.read(TextSource::Step { command: &step.command }, &step.output),
            (None, Some(Failure::Unhealthy { output: Some(output), .. })) => {
                reader.read(TextSource::Step { command: "" }, output)
            }
            _ => Reading::default(),
        };
        let mut attempt = Self {
            evidence,
            reader,
            output,
            objects: Vec::new(),
            step,
            waiter: match step.map(|step| step.end) {
                None => DeadlineOwner::HealthCheck,
                Some(StepEnd::TimedOut) => DeadlineOwner::Step,
                Some(StepEnd::Exit(_)) => DeadlineOwner::Installer,
            },
            deadline: step.map_or(evidence.ended_at, |step| step.ended_at),
            by_uid: HashMap::new(),
            children: HashMap::new(),
        };
        for (index, observed) in evidence.objects.iter().enumerate() {
            let mut events = events.remove(observed.object.uid()).unwrap_or_default();
            events.sort_by(|a, b| a.last_at.total_cmp(&b.last_at));
            let mut tracked = Tracked::new(observed, events, evidence.ended_at);
            // The health check knows more: a condition that the suite asks for, a restart.
            if let Some(problem) = attempt.listed(&tracked) {
                tracked.problem = Some(problem.into());
            }
            attempt.objects.push(tracked);
            attempt.by_uid.insert(observed.object.uid(), index);
            if let Some(owner) = observed.object.owner_uid() {
                attempt.children.entry(owner).or_default().push(index);
            }
        }
        attempt.note_what_was_established();
        attempt.go_back_to_progress_deadline();
        attempt.go_back_to_what_the_step_saw();
        attempt
    }

    /// Such an object may look healthy, or be gone: a Service that leads nowhere, a failed Job that a TTL removed.
    fn note_what_was_established(&mut self) {
        for problem in self.evidence.problems.iter().filter(|problem| problem.class.is_some()) {
            let named = self.objects.iter_mut().filter(|tracked| problem.object.as_ref() == Some(&tracked.name));
            if let Some(tracked) = named.max_by(|a, b| a.born().total_cmp(&b.born())) {
                tracked.problem = Some(problem.message.clone());
                tracked.established.push(problem);
            }
        }
    }

    /// A step gives up on what it last saw. An object that came right just after that is judged as it stood then.
    fn go_back_to_what_the_step_saw(&mut self) {
        let Some(step) = self.step else { return };
        let client = self.client(&Caller::Step(step.name.clone()));
        for tracked in self.objects.iter_mut().filter(|tracked| tracked.problem.is_none() && !tracked.gone) {
            let look = client
                .and_then(|client| requests::last_look(client, tracked))
                .filter(|at| at + CLEAN_UP >= step.ended_at);
            let look = look.unwrap_or(step.ended_at);
            if tracked.born() < look
                && tracked.since() > look
                && tracked.observed.history.first().is_some_and(|first| first.at <= look)
            {
                tracked.rewind(look);
            }
        }
    }

    /// When a progress deadline ended the step, what matters is how things stood when it fired.
    fn go_back_to_progress_deadline(&mut self) {
        let Some(step) = self.step else { return };
        let reported = self.output.errors().any(|error| error.fact.root == RootError::ProgressDeadline);
        let ended_it =
            |at: f64| reported || (step.end != StepEnd::TimedOut && (0.0..2.0).contains(&(step.ended_at - at)));
        let missed =
            self.objects.iter().filter_map(|tracked| Some((tracked.observed.object.uid(), tracked.missed_deadline()?)));
        let missed: Vec<_> = missed.filter(|(_, at)| ended_it(*at)).collect();
        for (uid, at) in missed {
            let recovered = |tracked: &Tracked| {
                tracked.problem.is_none() && (tracked.born()..tracked.until).contains(&at) && at >= step.started_at
            };
            let in_family = |tracked| self.lineage(tracked).any(|owner| owner.object.uid() == uid);
            let family: Vec<bool> =
                self.objects.iter().map(|tracked| recovered(tracked) && in_family(tracked)).collect();
            for (tracked, _) in self.objects.iter_mut().zip(family).filter(|(_, kin)| *kin) {
                tracked.rewind(at);
                // Its spec may have moved on, and then the old status says nothing true beside it.
                if tracked.object.uid() == uid {
                    tracked.problem = Some("has exceeded its progress deadline".into());
                }
            }
            if self.by_uid(uid).is_some_and(|deployment| deployment.problem.is_some()) {
                (self.waiter, self.deadline) = (DeadlineOwner::Progress, self.deadline.min(at));
            }
        }
    }

    fn listed(&self, tracked: &Tracked) -> Option<&'a str> {
        let problem = self.evidence.problems.iter().find(|problem| problem.object.as_ref() == Some(&tracked.name));
        problem.filter(|_| !tracked.gone).map(|problem| problem.message.as_str())
    }

    /// The unhealthy objects that may be why the attempt failed.
    pub fn unhealthy(&self) -> impl Iterator<Item = &Tracked<'a>> {
        // One that is not listed was ignored by the suite or is not this attempt's, unless it has gone or healed since.
        let past =
            |tracked: &Tracked| tracked.observed.touched && (tracked.gone || tracked.until < self.evidence.ended_at);
        let is_listed = |tracked: &Tracked| self.listed(tracked).is_some() || !tracked.established.is_empty();
        self.objects.iter().filter(move |tracked| self.is_troubled(tracked) && (is_listed(tracked) || past(tracked)))
    }

    /// Unhealthy at the failure, or until the failing step removed what it had made.
    pub fn is_troubled(&self, tracked: &Tracked) -> bool {
        let undone = |step: &StepRecord| {
            let on_failing = self.output.rolled_back || tracked.until + CLEAN_UP >= step.ended_at;
            on_failing && tracked.observed.created_at.is_some_and(|at| at >= step.started_at)
        };
        tracked.problem.is_some() && (!tracked.gone || !tracked.established.is_empty() || self.step.is_some_and(undone))
    }

    /// Whose time ran out, to end a sentence with.
    pub fn when(&self) -> &'static str {
        match self.waiter {
            DeadlineOwner::Installer => "when the installer gave up",
            DeadlineOwner::Progress => "when the progress deadline ran out",
            DeadlineOwner::Step => "when the step timed out",
            DeadlineOwner::HealthCheck => "when the health check gave up",
        }
    }

    /// Seconds from the object's creation, or else from the last step's start, to the deadline.
    pub fn age(&self, tracked: &Tracked) -> f64 {
        let step_began = self.evidence.steps.last().map_or(0.0, |step| step.started_at);
        let from = if tracked.is_pod() { tracked.born() } else { tracked.born().max(step_began) };
        (self.deadline.min(tracked.until) - from).max(0.0)
    }

    pub fn by_uid(&self, uid: &str) -> Option<&Tracked<'a>> {
        self.by_uid.get(uid).map(|&index| &self.objects[index])
    }

    /// Of several that had the name, the last.
    pub fn by_name(&self, name: &ObjectRef) -> Option<&Tracked<'a>> {
        self.objects.iter().filter(|tracked| tracked.name == *name).max_by(|a, b| a.born().total_cmp(&b.born()))
    }

    pub fn children(&self, tracked: &Tracked) -> Vec<&Tracked<'a>> {
        self.children.get(tracked.object.uid()).into_iter().flatten().map(|&index| &self.objects[index]).collect()
    }

    fn owners(&self, tracked: &Tracked) -> Vec<Object> {
        owners::lineage(&tracked.object, |uid| Some(self.by_uid(uid)?.object.clone()))
    }

    /// The object, its owner, and so on up.
    pub fn lineage<'s>(&'s self, tracked: &'s Tracked<'a>) -> impl Iterator<Item = &'s Tracked<'a>> {
        let above = self.owners(tracked).into_iter().skip(1).filter_map(|owner| self.by_uid(owner.uid()));
        std::iter::once(tracked).chain(above)
    }

    /// The Deployment, Job or the like that an object belongs to, or else the object itself.
    pub fn workload(&self, name: Option<&ObjectRef>) -> Option<&Tracked<'a>> {
        let tracked = self.by_name(name?)?;
        self.by_name(&owners::workload(&self.owners(tracked))).or(Some(tracked))
    }

    /// The Job that succeeded in spite of this pod.
    pub fn job_that_got_past<'s>(&'s self, pod: &'s Tracked<'a>) -> Option<&'s Tracked<'a>> {
        self.lineage(pod).nth(1).filter(|job| job.object.is("batch", "Job") && job.problem.is_none())
    }

    pub fn client(&self, caller: &Caller) -> Option<&'a ApiClient> {
        self.evidence.api_clients.iter().rfind(|client| client.caller == *caller)
    }

    /// The names that whoever ran the install chose, and the software did not.
    pub fn chosen_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for Tracked { object, .. } in &self.objects {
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
