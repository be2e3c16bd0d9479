//! The last part of a health check. Once every status is healthy, it looks for what no status shows.

mod dangling;
mod deletions;
mod placement;
mod refusals;
mod services;
mod webhooks;

use std::collections::HashMap;

use super::objects::Objects;
use crate::class::Class;
use crate::evidence::{Object, Observed, Problem};
use crate::health::probe::{self, Answer, Answers, HealthProbe};
use crate::health::runs::{ContainerRun, RunningContainer};
use crate::health::{self, Warning, config, job, webhook};

/// The pause between two tries of a probe that fails, and between two looks at the objects.
pub const AGAIN: f64 = 1.0;
/// The longest that a container is watched after a crash.
pub const LONGEST_WATCH: f64 = 60.0;
/// A probe has to fail for this long before it counts.
const TO_LISTEN: f64 = 3.0;

/// What a look is given.
pub struct View<'a> {
    pub objects: &'a Objects,
    /// Whether the suite has left it to be judged.
    pub counts: &'a dyn Fn(&Object) -> bool,
    pub tries: &'a Tries,
    pub check_began: f64,
    pub healthy_since: f64,
    pub now: f64,
    /// When `within` is over.
    pub deadline: f64,
    /// Whether the software is meant to be whole by now. Only then are warnings kept.
    pub installed: bool,
    /// Whether what would warn is a problem.
    pub strict: bool,
    /// See [`super::check::Goal::awaits_rest`].
    pub awaits_rest: bool,
}

/// What a look finds.
#[derive(Default)]
pub struct Look {
    /// These fail the check if they are still there after `within`.
    pub problems: Vec<Problem>,
    pub warnings: Vec<Warning>,
    /// What is to be tried now.
    pub probes: Vec<HealthProbe>,
    /// Whether one of those has not been tried before.
    pub awaits_answer: bool,
    /// What has yet to show whether it is sound. It is waited for, whatever `within` is.
    pub undecided: Option<String>,
    /// Whether that is a container that has crashed.
    pub watches_crash: bool,
    /// The uids of the pods whose liveness probes are failing.
    pub failing_liveness: Vec<String>,
}

/// The answers to this check's probes.
#[derive(Default)]
pub struct Tries(HashMap<String, Try>);

struct Try {
    answer: Answer,
    at: f64,
    /// When it first had this answer.
    since: f64,
}

impl Tries {
    /// A probe that was `asked` for and has no answer was not tried, as in the journal of an earlier release.
    pub fn add(&mut self, at: f64, asked: &[HealthProbe], answers: &Answers) {
        let untried = asked.iter().filter(|probe| !answers.contains_key(&probe.key));
        for (key, &answer) in answers.iter().chain(untried.map(|probe| (&probe.key, &Answer::Untried))) {
            let passed = |answer| answer == Answer::Passed;
            let since =
                self.0.get(key).filter(|last| passed(last.answer) == passed(answer)).map_or(at, |last| last.since);
            self.0.insert(key.clone(), Try { answer, at, since });
        }
    }
}

impl<'a> View<'a> {
    pub fn look(&self) -> Look {
        let mut look = Look::default();
        let mut counted: Vec<&Observed> = self.objects.all().filter(|seen| (self.counts)(&seen.object)).collect();
        counted.sort_by_key(|seen| !seen.object.is("", "Pod"));
        for seen in counted {
            if seen.deleted_at.is_some() {
                self.removed_job(seen, &mut look);
            } else if seen.object.terminating() {
                self.terminating(seen, &mut look);
            } else {
                self.present(&seen.object, &mut look);
            }
        }
        self.refusals(&mut look);
        self.dns(&mut look);
        if self.awaits_rest {
            self.rest(&mut look);
        }
        let overlaps = self.objects.overlaps.iter().filter(|overlap| (self.counts)(&overlap.workload));
        look.warnings.extend(overlaps.map(health::Overlap::warning));
        look.warnings.sort_by(|a, b| (&a.object, a.class, &a.message).cmp(&(&b.object, b.class, &b.message)));
        look.warnings.dedup_by(|a, b| (&a.object, a.class) == (&b.object, b.class));
        if self.strict {
            look.problems.extend(look.warnings.drain(..).map(Warning::problem));
        }
        look
    }

    fn present(&self, object: &'a Object, look: &mut Look) {
        match (object.group(), object.kind()) {
            ("", "Pod") => self.pod(object, look),
            ("", "Service") => self.service(object, look),
            ("apps", "DaemonSet") => self.daemon_set(object, look),
            _ if webhook::is_configuration(object) => self.webhooks(object, look),
            _ if self.objects.is_touched(object) => self.assess(object, look),
            _ => {}
        }
        self.references(object, look);
    }

    fn assess(&self, object: &Object, look: &mut Look) {
        match health::assess(&self.objects.index, object) {
            Some(finding) if finding.fails => look.problems.push(finding.problem(object)),
            Some(health::HealthFinding { class: Some(class), unhealthy, .. }) => {
                look.warnings.push(Warning { class, object: object.reference(), message: unhealthy.to_string() });
            }
            _ => {}
        }
    }

    /// The probe's last answer. It is asked for if there is none, or if `again` says so of it.
    fn ask(&self, probe: HealthProbe, look: &mut Look, again: impl Fn(&Try) -> bool) -> Option<&'a Try> {
        let last = self.tries.0.get(&probe.key);
        look.awaits_answer |= last.is_none();
        if last.is_none_or(|last| self.now >= last.at + AGAIN && again(last)) && !look.probes.contains(&probe) {
            look.probes.push(probe);
        }
        last
    }

    fn removed_job(&self, seen: &Observed, look: &mut Look) {
        let failed = &seen.object;
        if !failed.is("batch", "Job") || !self.objects.is_touched(failed) {
            return;
        }
        let Some(unhealthy @ health::Unhealthy::Ended { .. }) = health::judge(failed) else { return };
        let was_left_by_setup =
            self.objects.as_it_was(failed).is_some_and(|was| health::judge(was) == health::judge(failed));
        let mut jobs = self.objects.all().map(|seen| &seen.object).filter(|object| object.is("batch", "Job"));
        if was_left_by_setup || jobs.any(|other| job::makes_good(other, failed)) {
            return;
        }
        let message = format!("{unhealthy}, and was then removed");
        let warning = Warning { class: Class::FailedPodsLeft, object: failed.reference(), message };
        // An owner that clears a failure away may well have dealt with it.
        if failed.owner_uid().is_some() { look.warnings.push(warning) } else { look.problems.push(warning.problem()) }
    }

    fn pod(&self, pod: &Object, look: &mut Look) {
        let Objects { index, before, runs, .. } = self.objects;
        // A Job's pod either ends or is on a schedule of its own.
        if job::job_of(index, pod).is_some() {
            return;
        }
        for container in RunningContainer::running_in(pod) {
            let Some(run) = runs.of(container) else { continue };
            look.warnings.extend(config::stale(container, run, before, index));
            if self.objects.is_touched(pod) {
                self.crashed(container, run, look);
                self.liveness(container, run, look);
            }
        }
    }

    fn crashed(&self, container: RunningContainer, run: &ContainerRun, look: &mut Look) {
        let Some(lived) = run.crashed_after else { return };
        // Its times are in whole seconds, and no two runs are quite alike.
        let outlived_at = run.began + lived * 1.25 + 2.0;
        if self.now < outlived_at.min(self.healthy_since + LONGEST_WATCH) {
            look.watches_crash = true;
            look.undecided = Some(format!("{} to outlive its last crash", container.pod.reference()));
        }
    }

    /// The kill itself is seen by the check.
    fn liveness(&self, container: RunningContainer, run: &ContainerRun, look: &mut Look) {
        let spec = &container.spec["livenessProbe"];
        let setting = |field, default| spec[field].as_f64().unwrap_or(default);
        let round = setting("periodSeconds", 10.0) + setting("timeoutSeconds", 1.0);
        // By then the kubelet would have killed it, so its own tries must be passing.
        let first_try = run.began + setting("initialDelaySeconds", 0.0);
        let spared_at = |since: f64| since.max(first_try) + (setting("failureThreshold", 3.0) + 1.0) * round;
        let fails = |tried: &Try| {
            matches!(tried.answer, Answer::Failed | Answer::TimedOut) && self.now < spared_at(tried.since)
        };

        let reported = run.probe_failures.last().copied().filter(|at| self.now < at + round + AGAIN);
        let is_news = |tried: &Try| reported.is_some_and(|at| at > tried.at);
        let own = HealthProbe::of_liveness(container)
            .and_then(|probe| self.ask(probe, look, |tried| fails(tried) || is_news(tried)));
        // A pass of our own answers a report, unless the kubelet has since shown that it sees something else.
        let answers = |own: &Try| own.answer == Answer::Passed && !is_news(own) && !spec["grpc"].is_object();
        let contradicts = |own: &Try| reported.is_some_and(|at| at > own.since + AGAIN);
        if own.is_some_and(fails) || (reported.is_some() && !own.is_some_and(|own| answers(own) && !contradicts(own))) {
            look.failing_liveness.push(container.pod.uid().into());
            look.undecided = Some(format!("the liveness probe of {} to pass", container.pod.reference()));
        }
    }

    fn dns(&self, look: &mut Look) {
        let Some(service) = dns_that_worked(self.objects).filter(|service| (self.counts)(service)) else { return };
        let fails = |tried: &Try| matches!(tried.answer, Answer::Failed | Answer::TimedOut);
        let Some(probe) = HealthProbe::of_dns(&self.objects.index) else {
            return look.problems.extend(dns_gone(self.objects, self.counts));
        };
        match self.ask(probe, look, fails).filter(|last| fails(last)) {
            // One lost datagram is no verdict, however short `within` is.
            Some(last) if last.at < last.since + TO_LISTEN => look.undecided = Some("cluster DNS to answer".into()),
            Some(_) => {
                let message = "no longer resolves the cluster's names, as it did before the steps";
                look.problems.push(Problem::of(service.reference(), message).classed(Class::DnsFailure));
            }
            None => {}
        }
    }
}

fn dns_that_worked(objects: &Objects) -> Option<&Object> {
    probe::dns_service(&objects.before).filter(|_| objects.dns_worked)
}

/// What the objects alone show to have become of a DNS that worked.
pub fn dns_gone(objects: &Objects, counts: &dyn Fn(&Object) -> bool) -> Option<Problem> {
    let was = dns_that_worked(objects).filter(|service| counts(service))?;
    let what = match probe::dns_service(&objects.index) {
        None => "was deleted",
        Some(_) if HealthProbe::of_dns(&objects.index).is_none() => "has no ready pod left",
        Some(_) => return None,
    };
    let message = format!("{what}, so cluster DNS, which worked before the steps, no longer does");
    Some(Problem::of(was.reference(), message).classed(Class::DnsFailure))
}
