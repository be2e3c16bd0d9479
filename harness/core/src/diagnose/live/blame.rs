//! From what failed, a step or the health check, to the findings that are tied to it.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::api;
use super::finding::{Finding, deepest};
use super::scene::{Scene, Seen};
use super::trail::mentions;
use crate::diagnose::Class;
use crate::diagnose::log::{Judgement, Said};
use crate::diagnose::rules::wording::any_of;
use crate::evidence::{ApiClient, Caller, StepEnd, StepRecord};

/// The findings along the links from one unhealthy object.
pub struct Trail<'a> {
    pub root: &'a Seen<'a>,
    pub findings: Vec<Finding>,
}

#[derive(Default)]
pub struct Blame {
    /// The deepest of these is the diagnosis. With none, it is `unknown`.
    pub findings: Vec<Finding>,
    /// Whether someone was waiting, and stopped.
    pub gave_up: bool,
}

fn all_of(trails: &[Trail], test: impl Fn(&Trail) -> bool) -> Vec<Finding> {
    trails.iter().filter(|trail| test(trail)).flat_map(|trail| trail.findings.clone()).collect()
}

/// `output` is that of `healthy.run`, and is empty unless that failed.
pub fn health_check(scene: &Scene, trails: &[Trail], output: &Judgement) -> Blame {
    let mut findings = all_of(trails, |_| true);
    let own_reason = output.deciding.as_ref().is_some_and(|said| said.hit.class == Class::Unknown);
    if findings.iter().all(Finding::is_only_slow) && !own_reason {
        findings.extend(output.deciding.iter().flat_map(|said| reported(scene, said, "healthy.run")));
        if scene.evidence.problems.iter().any(|problem| problem.object.is_none()) {
            findings.extend(idle_controllers(scene));
        }
    }
    Blame { findings, gave_up: true }
}

/// A step that failed, with what it said and what it asked for.
pub struct FailedStep<'a> {
    scene: &'a Scene<'a>,
    trails: &'a [Trail<'a>],
    step: &'a StepRecord,
    output: &'a Judgement,
    client: Option<&'a ApiClient>,
    timed_out: bool,
}

impl<'a> FailedStep<'a> {
    pub fn new(scene: &'a Scene<'a>, trails: &'a [Trail<'a>], step: &'a StepRecord, output: &'a Judgement) -> Self {
        let client = scene.client(&Caller::Step(step.name.clone()));
        Self { scene, trails, step, output, client, timed_out: step.end == StepEnd::TimedOut }
    }

    /// Tries each source in turn, from the most direct.
    pub fn blame(&self) -> Blame {
        if self.output.deciding.is_some() && self.output.class() == Class::Unknown && !self.timed_out {
            return Blame::default();
        }
        let mut findings = self.by_its_own_account();
        let broke_off = !findings.is_empty() && self.said().is_some_and(|said| self.is_last_word(said));
        if findings.is_empty() {
            findings = self.by_what_it_waited_for();
        }
        if findings.iter().all(Finding::is_only_slow) {
            findings.extend(self.by_its_requests(findings.is_empty()));
        }
        if findings.is_empty() && (self.waited() || self.client.is_some_and(api::ends_polling)) {
            findings = idle_controllers(self.scene);
        }
        if findings.is_empty() {
            findings.extend(self.said().into_iter().flat_map(|said| self.reported(said)));
        }
        // A step that an error cut short may have told of its waiting before, without the wait running out.
        let gave_up = |said: &Said| said.hit.class == Class::RolloutStalled && (said.fatal || !broke_off);
        let ran_out = self.timed_out || self.all_said().any(gave_up) || (self.looped() && !broke_off);
        Blame { gave_up: ran_out || deepest(&findings).is_some_and(|finding| finding.waited.is_some()), findings }
    }

    fn name(&self) -> String {
        format!("Step \"{}\"", self.step.name)
    }

    /// Clients word an API failure loosely, so the request that the proxy saw fail tells it better.
    fn reported(&self, said: &Said) -> Vec<Finding> {
        let request = self.client.and_then(|client| api::never_got_past(client, self.step.ended_at));
        match request.filter(|_| said.hit.class == Class::ApiServerUnavailable) {
            Some(sign) => vec![Finding::from_sign(said.hit.class, &self.name(), None, sign)],
            None => reported(self.scene, said, &self.name()),
        }
    }

    /// What decides its output, unless that is an API error that it got past.
    fn said(&self) -> Option<&Said> {
        self.output.deciding.as_ref().filter(|said| {
            let recovered = self.client.is_some_and(|client| api::never_got_past(client, self.step.ended_at).is_none());
            let got_past = said.hit.class == Class::ApiServerUnavailable
                && recovered
                && (!self.is_last_word(said) || said.trailing > 0);
            said.hit.class != Class::Unknown && !got_past
        })
    }

    fn is_last_word(&self, said: &Said) -> bool {
        !self.timed_out && self.output.ending.as_ref().is_some_and(|ending| ending.line == said.statement.line)
    }

    fn all_said(&self) -> impl Iterator<Item = &Said> {
        self.output.deciding.iter().chain(&self.output.others)
    }

    fn waited(&self) -> bool {
        self.timed_out
            || self.all_said().any(|said| !said.hit.class.is_cause() || said.hit.class == Class::LoadBalancerPending)
    }

    fn polls(&self, seen: &Seen) -> usize {
        self.client.map_or(0, |client| api::polls(client, seen))
    }

    /// Whether it kept asking after something unhealthy, as a script's own wait does.
    fn looped(&self) -> bool {
        self.trails.iter().any(|trail| self.polls(trail.root) > 1)
    }

    /// The step gives a cause. An object that shows the same one is the better witness.
    fn by_its_own_account(&self) -> Vec<Finding> {
        let direct = |said: &&Said| said.hit.class.is_cause() && (!self.waited() || self.is_last_word(said));
        let Some(said) = self.said().filter(direct) else { return Vec::new() };
        let showing = |class| all_of(self.trails, |trail| deepest(&trail.findings).is_some_and(|f| f.class == class));
        let witnesses = match said.hit.class {
            Class::ApiServerUnavailable | Class::WebhookUnavailable | Class::RbacDenied | Class::CrdMissing => {
                Vec::new()
            }
            // A pod's log that the step printed; only the pod knows whose network it is on.
            Class::HostPortConflict if said.hit.words.contains("in use") => {
                [showing(said.hit.class), showing(Class::CrashLoop)].concat()
            }
            class => showing(class),
        };
        if witnesses.is_empty() { self.reported(said) } else { witnesses }
    }

    /// What its last words name, or else what it was polling, or else anything that it may have been waiting for.
    fn by_what_it_waited_for(&self) -> Vec<Finding> {
        let last_words = last_words(self.step);
        let tied = |test: &dyn Fn(&Seen) -> bool| {
            let mut findings = all_of(self.trails, |trail| self.scene.lineage(trail.root).any(test));
            // A custom resource that nobody has touched has no status to be unhealthy by.
            let untouched = self
                .scene
                .objects
                .iter()
                .filter(|seen| seen.is_custom() && seen.object["status"].is_null() && test(seen));
            findings.extend(self.scene.trail(untouched.collect(), 0));
            findings
        };
        let mut findings = tied(&|seen| names(&last_words, seen));
        if findings.is_empty() {
            findings = tied(&|seen| self.polls(seen) > 0);
        }
        if findings.is_empty() && (self.waited() || could_not_connect(self.output)) {
            findings = all_of(self.trails, |_| true);
        }
        if !self.waited() && !self.looped() {
            findings.retain(|finding| !finding.is_only_slow());
        }
        findings
    }

    /// A failed request explains a wait only when there was nothing else to wait for.
    fn by_its_requests(&self, nothing_else: bool) -> Option<Finding> {
        let (client, end) = (self.client?, self.step.ended_at);
        let failed = if self.waited() { api::last_failed(client, end) } else { api::never_got_past(client, end) };
        let sign = failed.filter(|_| nothing_else).or_else(|| {
            api::mostly_waiting(client, self.step.started_at, end)
                .filter(|_| self.waited() || could_not_connect(self.output))
        })?;
        Some(Finding::from_sign(Class::ApiServerUnavailable, &self.name(), None, sign))
    }
}

/// What a command said, and what is wrong behind a webhook that it names.
fn reported(scene: &Scene, said: &Said, command: &str) -> Vec<Finding> {
    let (rule, text) = (said.hit.class.rule(), &said.statement.text);
    let object = scene.objects.iter().find(|seen| seen.observed.touched && names(text, seen));
    // Which request meets a busy API server is chance.
    let object = object.filter(|_| rule.class != Class::ApiServerUnavailable).map(|seen| seen.name.clone());
    let clause = if rule.befalls_callers {
        format!("{command} {}", rule.summary)
    } else {
        format!("{command} reports that {} {}", lower_first(rule.subject), rule.summary)
    };
    let mut findings = vec![Finding::from_words(&said.hit, &clause, object, text)];
    if said.hit.class == Class::WebhookUnavailable {
        findings.extend(scene.trail(scene.backends_named_in(text, ""), 1));
    }
    findings
}

fn lower_first(words: &str) -> String {
    words[..1].to_lowercase() + &words[1..]
}

/// Why something was never created or updated: a pod that should have done it cannot.
fn idle_controllers(scene: &Scene) -> Vec<Finding> {
    let mut findings = scene.trail(scene.controllers(None), 1);
    findings.retain(|finding| finding.class.is_cause());
    findings
}

/// The end of a step's output, since its last report of success.
fn last_words(step: &StepRecord) -> String {
    static SUCCESS: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[r" (created|configured|unchanged|applied|patched|updated|condition met)\s*$|successfully"])
    });
    let lines = step.output.lines().rev().take(10).take_while(|line| !SUCCESS.is_match(line.as_bytes()));
    lines.collect::<Vec<_>>().join("\n")
}

/// Whether one line has both the object's name and its kind: a release often shares its objects' name.
fn names(text: &str, seen: &Seen) -> bool {
    let kind = seen.name.kind.to_lowercase();
    let short = match kind.as_str() {
        "service" => "svc",
        "deployment" => "deploy/",
        "persistentvolumeclaim" => "pvc",
        other => other,
    };
    let has_kind = |line: String| line.contains(&kind) || line.contains(short);
    text.lines().any(|line| mentions(line, &seen.name.name) && has_kind(line.to_lowercase()))
}

fn could_not_connect(output: &Judgement) -> bool {
    static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"connection refused|(failed to|could ?n.?t|could not|cannot|can.t) connect|no endpoints",
            r"pod is not running|waiting to start|container not found|timed? ?out|deadline|gave up|giving up",
        ])
    });
    output.ending.as_ref().is_some_and(|ending| REFUSED.is_match(ending.text.as_bytes()))
}
