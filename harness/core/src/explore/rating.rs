//! How much a failure matters to those who run the software. Whether there is one is for the suite alone to say.

use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

use super::survey::{ClusterFacts, Survey, installed};
use super::target::Target;
use crate::chart::objects;
use crate::diagnose::{Class, DeadlineOwner};
use crate::evidence::{Evidence, Failure, Object, ObjectRef, StepEnd, StepRecord};
use crate::health::service;
use crate::results::{AttemptResult, Impact, Recovery, ResultClass};
use crate::span;
use crate::suite::Suite;

/// For a process to start, to poll and to exit, in seconds.
const SLACK: f64 = 3.0;
/// How Helm reports a chart's own `fail`, `required` or schema.
const REFUSALS: [&str; 2] = ["execution error at (", "values don't meet the specifications"];

#[derive(Debug, Clone, PartialEq)]
pub enum Rating {
    Sound(String),
    Flaw(Flaw),
    /// It broke where it may. `timeout` is the stated one that ran out, in seconds.
    Limit {
        reason: String,
        timeout: Option<f64>,
    },
    NotTried(String),
    NotHit,
    Error,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Flaw {
    pub class: ResultClass,
    pub impact: Impact,
    pub summary: String,
    pub cure: String,
    pub object: Option<ObjectRef>,
    /// The same for the same flaw, whichever probe shows it.
    pub identity: String,
    pub sign: Sign,
    /// Its cause was seen, so it comes neither by chance nor from our own load.
    pub is_proven: bool,
}

/// How an attempt showed a flaw.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    /// A step or the health check failed, so nothing can be built on that step.
    Failure,
    /// The step went through, and broke its `expect`.
    Unmet,
    /// The attempt passed. Only a strict suite fails on it.
    Warning,
}

/// One thing that went wrong in an attempt, for a probe to rate.
pub struct Failed<'a> {
    pub class: Class,
    /// With the diagnosis' own words.
    pub flaw: Flaw,
    /// The probe's.
    pub title: &'a str,
    pub result: &'a AttemptResult,
    pub evidence: &'a Evidence,
    pub facts: &'a ClusterFacts,
    pub target: &'a Target,
    pub baseline: &'a Survey,
    /// For how many seconds the probe's fault holds things up.
    pub delay: f64,
    /// Whether other probes were in the attempt.
    pub is_packed: bool,
}

/// The same for the same flaw in any run.
pub fn fingerprint(class: &ResultClass, identity: &str) -> String {
    hex::encode(&Sha256::digest(format!("{class} {identity}"))[..6])
}

impl Rating {
    pub fn flaw(&self) -> Option<&Flaw> {
        if let Self::Flaw(flaw) = self { Some(flaw) } else { None }
    }

    pub fn limit(reason: &str) -> Self {
        Self::Limit { reason: reason.into(), timeout: None }
    }
}

impl Flaw {
    /// A busy machine brings that about in a moment, and a rollout only now and then.
    pub fn is_downtime(&self) -> bool {
        self.class == Class::Downtime.into()
    }

    /// Whether `other` is the same flaw, and no worse.
    pub fn covers(&self, other: &Self) -> bool {
        (&self.class, &self.identity) == (&other.class, &other.identity) && self.impact <= other.impact
    }
}

impl Failed<'_> {
    pub fn flaw(&self, impact: Impact) -> Rating {
        Rating::Flaw(Flaw { impact, ..self.flaw.clone() })
    }

    pub fn flaw_with_cure(&self, impact: Impact, cure: &str) -> Rating {
        Rating::Flaw(Flaw { impact, cure: cure.into(), ..self.flaw.clone() })
    }

    /// For one of many faults of a kind, whose summary must say which.
    pub fn flaw_of_this_fault(&self, impact: Impact, cure: &str) -> Rating {
        let summary = format!("{}: {}", self.title, self.flaw.summary);
        Rating::Flaw(Flaw { impact, summary, cure: cure.into(), ..self.flaw.clone() })
    }

    pub fn lacking(&self) -> Rating {
        Rating::NotTried(format!("needs what this cluster lacks: {}", self.flaw.summary))
    }

    /// With no fault, where the probe knows no better.
    pub fn by_class(&self) -> Rating {
        match self.class {
            Class::Unschedulable => self.lacking(),
            Class::Downtime => self.downtime(objects::promises_no_downtime),
            _ => self.flaw(self.impact()),
        }
    }

    pub fn impact(&self) -> Impact {
        let is_in_baseline = |name: &ObjectRef| installed(&self.baseline.evidence).any(|old| old.reference() == *name);
        match self.class {
            Class::DataAtRisk => Impact::Data,
            Class::StaleConfig => Impact::Outage,
            Class::ServiceUnreachable if self.flaw.object.as_ref().is_some_and(is_in_baseline) => Impact::Outage,
            Class::Leftovers => Impact::Minor,
            _ if self.flaw.sign == Sign::Warning => Impact::Minor,
            Class::ServiceUnreachable => Impact::Outage,
            _ => Impact::Install,
        }
    }

    /// It counts if a workload behind the Service promises none.
    pub fn downtime(&self, promises: impl Fn(&Object) -> bool) -> Rating {
        let service = installed(self.evidence).find(|object| Some(object.reference()) == self.flaw.object);
        let is_behind =
            |workload: &Object| service.is_some_and(|its| service::selects(its, &objects::pod_of(workload)));
        let mut workloads = installed(self.evidence).filter(|object| objects::is_workload(object));
        let is_promised = workloads.any(|workload| is_behind(workload) && promises(workload));
        // The diagnosis cites the step's max_downtime, which is ours and not the user's.
        let path = self.flaw.object.as_ref().map(ObjectRef::path);
        let measured = self.result.downtime.iter().rfind(|down| Some(&down.service) == path.as_ref());
        let summary = measured.zip(service).map_or(self.flaw.summary.clone(), |(down, service)| {
            let promise = if is_promised { ", though its workload promises no downtime" } else { "" };
            format!("{} was down for {}s during \"{}\"{promise}", service.reference(), down.seconds, down.step)
        });
        let impact = if is_promised { Impact::Outage } else { Impact::Minor };
        Rating::Flaw(Flaw { impact, summary, ..self.flaw.clone() })
    }

    /// Whether other values, or the chart's tests, may only need what a real cluster has.
    pub fn may_lack(&self) -> bool {
        let objects: Vec<_> = installed(self.evidence).cloned().collect();
        let is_map = |need: &objects::Need| matches!(need, objects::Need::Object { kind: "ConfigMap", .. });
        match self.class {
            Class::CrdMissing | Class::ImageUnavailable | Class::Unschedulable | Class::VolumeUnavailable => true,
            Class::NamespaceMissing => true,
            // A ConfigMap that is the user's to supply has kept the probe from being tried at all.
            Class::ConfigMissing => !objects::needs(&objects).iter().any(is_map),
            _ => false,
        }
    }

    pub fn has_changed_something(&self) -> bool {
        self.result.diagnosis.as_ref().is_some_and(|diagnosis| !diagnosis.changed.is_empty())
    }

    /// Sound, if the chart itself said no in good time.
    pub fn refusal(&self) -> Option<Rating> {
        let output = self.result.output.as_deref()?;
        let is_refused = REFUSALS.iter().any(|words| output.contains(words)) && !self.has_changed_something();
        is_refused.then(|| Rating::Sound("the chart refuses it before anything changes".into()))
    }

    /// Under a fault: worse if it stays stuck once the fault is gone.
    pub fn by_recovery(&self, otherwise: Impact) -> Rating {
        self.flaw(if self.result.recovery == Some(Recovery::Never) { Impact::Outage } else { otherwise })
    }

    /// The limit, if a timeout that the suite states ran out, and the baseline with `delay` added could not fit in it.
    pub fn outlasted(&self, delay: f64) -> Option<Rating> {
        let needed = delay + self.baseline.evidence.ended_at + SLACK;
        self.ran_out().filter(|limit| matches!(limit, Rating::Limit { timeout, .. } if *timeout <= Some(needed)))
    }

    /// The limit, if a timeout that the user's suite states is what ended the attempt.
    pub fn ran_out(&self) -> Option<Rating> {
        let limit = |what: &str, seconds| Rating::Limit {
            reason: format!("the suite allows {} ({what})", span::seconds(seconds)),
            timeout: Some(seconds),
        };
        let step = self.evidence.steps.last().filter(|_| self.target.software.is_none())?;
        if let Some(Failure::Unhealthy { within, .. }) = self.evidence.failure {
            return (self.evidence.ended_at - step.ended_at >= within).then(|| limit("within", within));
        }
        if step.end == StepEnd::TimedOut {
            return Some(limit("the step's timeout", step.timeout));
        }
        let deadline = self.result.diagnosis.as_ref()?.deadline.as_ref();
        if deadline.is_some_and(|deadline| deadline.owner == DeadlineOwner::Progress) {
            return None;
        }
        let length = |step: &StepRecord| step.ended_at - step.started_at;
        let (took, usual) = (length(step), self.baseline.evidence.steps.iter().find(|usual| usual.name == step.name));
        let waited = deadline.and_then(|deadline| deadline.waited).unwrap_or(took);
        let stated = stated_timeouts(&step.command, &self.target.suite);
        // A short timeout on one line says nothing of a longer wait, hidden in a program on the next.
        let says_so = ["timed out waiting for", "deadline exceeded"].iter().any(|words| step.output.contains(words));
        let is_longest = |seconds: f64| stated.iter().all(|other| *other <= seconds);
        let fits = |&seconds: &f64| {
            let ended_the_wait = waited <= seconds + usual.map_or(0.0, length) + SLACK;
            took >= seconds && (ended_the_wait || (says_so && is_longest(seconds) && took <= 2.0 * seconds))
        };
        stated.iter().copied().filter(fits).max_by(f64::total_cmp).map(|seconds| limit("--timeout", seconds))
    }
}

/// The seconds of each `--timeout`, `--wait-timeout` or `timeout` in a user's script, also through its variables.
pub fn stated_timeouts(script: &str, suite: &Suite) -> Vec<f64> {
    static TIMEOUT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)(?:--[a-z-]*timeout[= ]|(?:^|[\s;&|(])timeout )[\s\\]*["']?(?:\$\{?(\w+)|([0-9][0-9a-z.]*))"#)
            .expect("the pattern is valid")
    });
    let texts = TIMEOUT.captures_iter(script).filter_map(|found| match found.get(1) {
        Some(name) => suite.env.get(name.as_str()).map(String::as_str),
        None => Some(found.get(2)?.as_str()),
    });
    let seconds = texts.filter_map(|text| text.parse().ok().or_else(|| Some(span::parse(text).ok()?.as_secs_f64())));
    seconds.filter(|seconds| *seconds > 0.0).collect()
}
