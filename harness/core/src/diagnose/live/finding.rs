//! What is wrong with one object in itself: by its status, its events and its logs.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::notes::notes;
use super::scene::{Scene, Seen};
use super::signs::Sign;
use crate::diagnose::display::{gist, quote, sentence};
use crate::diagnose::log::{Judgement, judge_text};
use crate::diagnose::rules::wording::{Hit, any_of, classify};
use crate::diagnose::rules::{RULES, Rule};
use crate::diagnose::{Class, Fact};
use crate::evidence::{Caller, ObjectRef};

/// One class that fits one object, or a step.
#[derive(Debug, Clone)]
pub struct Finding {
    pub class: Class,
    pub object: Option<ObjectRef>,
    pub summary: String,
    pub facts: Vec<Fact>,
    /// For what more time might have cured: how long it had been waited for. `None` for what is broken.
    pub waited: Option<f64>,
    /// Spelled out, as opposed to hinted at.
    pub sure: bool,
    /// What tells this from another failure of the same class in the same workload.
    pub key: String,
    /// The message behind it, which may name the Service that is really at fault.
    pub said: String,
    /// How many links lie between it and what failed.
    pub depth: usize,
}

pub fn fact(at: f64, text: impl AsRef<str>) -> Fact {
    Fact { at: Some(at), ..untimed(text) }
}

pub fn untimed(text: impl AsRef<str>) -> Fact {
    Fact { at: None, line: None, text: quote(text.as_ref(), 400) }
}

impl Finding {
    pub fn from_sign(class: Class, subject: &str, object: Option<ObjectRef>, sign: Sign) -> Self {
        let Sign { says, facts, waited, key } = sign;
        let summary = format!("{subject} {}.", quote(&says, 300).trim_end_matches('.'));
        Self { class, object, summary, facts, waited, sure: true, key, said: String::new(), depth: 0 }
    }

    pub fn from_words(hit: &Hit, clause: &str, object: Option<ObjectRef>, said: &str) -> Self {
        let (class, sure, summary) = (hit.class, hit.sure, sentence(clause, gist(said, &hit.words)));
        let key = match class {
            Class::ConfigMissing | Class::RbacDenied => &hit.words,
            Class::CrdMissing | Class::ImmutableField | Class::AdmissionDenied | Class::ReleaseConflict => said,
            // These are worded differently from one retry, runtime or moment to the next.
            Class::ApiServerUnavailable | Class::ImageUnavailable | Class::ImagePullSlow | Class::ArchMismatch => "",
            _ => &hit.words,
        };
        Self {
            class,
            object,
            summary,
            facts: Vec::new(),
            waited: None,
            sure,
            key: key.into(),
            said: said.into(),
            depth: 0,
        }
    }

    /// A symptom that any pod shows while it starts.
    pub fn is_only_slow(&self) -> bool {
        !self.class.is_cause() && self.waited.is_some()
    }

    fn explains(&self, other: &Finding) -> bool {
        let is_backend =
            self.depth > other.depth && [Class::WebhookUnavailable, Class::DnsFailure].contains(&other.class);
        let as_firm = !other.sure || (self.sure && self.waited.is_none());
        (is_backend && self.class.is_cause())
            || (self.object == other.object && self.class.outranks(other.class) && as_firm)
    }
}

/// The finding that explains the others: a cause before a symptom, the broken before the slow, the deep
/// before the shallow.
pub fn deepest(all: &[Finding]) -> Option<&Finding> {
    let standing = all.iter().filter(|one| !all.iter().any(|other| other.explains(one)));
    standing.min_by_key(|one| {
        // A stall is best told of the workload, and anything else of the pod.
        let depth = if one.class == Class::RolloutStalled { usize::MAX - one.depth } else { one.depth };
        (one.class.shallowness(), one.waited.is_some(), !one.sure, Reverse(depth))
    })
}

impl<'a> Scene<'a> {
    /// Of a healthy object, only what its requests and its log show.
    pub fn findings<'s>(&'s self, seen: &'s Seen<'a>) -> &'s [Finding] {
        seen.findings.get_or_init(|| {
            let sign = |rule: &Rule| {
                let sign = rule.status?(self, seen)?;
                Some(Finding::from_sign(rule.class, &seen.name.to_string(), Some(seen.name.clone()), sign))
            };
            let mut findings: Vec<Finding> = RULES.iter().filter_map(sign).collect();
            for note in seen.problem.iter().flat_map(|_| notes(seen)) {
                if let Some(hit) = classify(&note.text).filter(|hit| hit.class.is_cause()) {
                    findings.push(said_of(seen, &hit, &note.text, fact(note.at, &note.text)));
                }
            }
            for status in seen.suspect_containers() {
                self.read_log(seen, status, &mut findings);
            }
            findings
        })
    }

    /// Adds the container's last words to the pod's findings, and the cause that they give, if they give one.
    fn read_log(&self, pod: &Seen<'a>, status: &Value, findings: &mut Vec<Finding>) {
        let Some((log, exited)) = self.log_of(pod, status) else { return };
        let retried = self.job_that_got_past(pod).is_some();
        let is_api = |finding: &Finding| finding.class == Class::ApiServerUnavailable;
        let asked_again = self.client(&Caller::Pod(pod.name.clone())).is_some() && !findings.iter().any(is_api);
        let cause = log.deciding.as_ref().filter(|said| {
            let class = said.hit.class;
            // A stack trace may follow the reason for an exit; a running program has moved on.
            let current = said.trailing <= if exited { 60 } else { 3 };
            let died_of_it = exited && said.fatal && said.trailing == 0 && !ends_for_another_reason(&log);
            let got_past = retried || (class == Class::ApiServerUnavailable && asked_again && !died_of_it);
            class.is_cause() && (class.rule().in_log_of)(&pod.object) && current && !got_past
        });
        let Some(last_words) = cause.map(|said| &said.statement).or(log.ending.as_ref()).map(|s| &s.text) else {
            return;
        };
        let line = untimed(format!("log of {}: {last_words}", status["name"].as_str().unwrap_or_default()));
        if exited
            && cause.is_none_or(|said| said.hit.class != Class::ApiServerUnavailable)
            && ends_for_another_reason(&log)
        {
            findings.retain(|finding| !is_api(finding));
        }
        for finding in findings.iter_mut().filter(|finding| finding.class != Class::ImagePullSlow) {
            finding.facts.push(line.clone());
            if !finding.class.is_cause() && !retried {
                finding.said = format!("{} {last_words}", finding.said);
            }
            if [Class::CrashLoop, Class::FailedPodsLeft].contains(&finding.class) && exited && complains(&log) {
                finding.key = format!("{} {last_words}", finding.key);
                finding.summary = sentence(&format!("{}; it said", finding.summary.trim_end_matches('.')), last_words);
            }
        }
        if let Some(said) = cause.filter(|said| findings.iter().all(|finding| finding.class != said.hit.class)) {
            let mut finding = said_of(pod, &said.hit, last_words, line);
            finding.facts.extend(uses_the_nodes_resolver(pod).filter(|_| finding.class == Class::DnsFailure));
            findings.push(finding);
        }
    }

    /// The log of the container's last run that ended, or else of the one under way; and whether it ended.
    fn log_of(&self, pod: &Seen, status: &Value) -> Option<(Judgement, bool)> {
        let restarts = status["restartCount"].as_u64().unwrap_or(0);
        let running = !status["state"]["running"].is_null();
        let did_its_job = pod.object.text("/spec/restartPolicy") != "Always"
            || pod.object.list("/status/initContainerStatuses").contains(status);
        if status["state"]["terminated"]["exitCode"] == 0 && did_its_job {
            return None;
        }
        let wanted = if running && pod.problem.is_some() { restarts.saturating_sub(1) } else { restarts };
        let runs =
            self.evidence.logs.iter().filter(|log| log.pod_uid == pod.object.uid() && status["name"] == *log.container);
        let run = runs
            .filter(|log| !log.text.trim().is_empty())
            .min_by_key(|log| (log.restart.abs_diff(wanted), log.restart))?;
        Some((judge_text(&run.text), !running || run.restart < restarts))
    }
}

fn said_of(seen: &Seen, hit: &Hit, said: &str, fact: Fact) -> Finding {
    let link = if hit.class == Class::ArchMismatch { "has an image that " } else { "" };
    let clause = format!("{} {link}{}", seen.name, hit.class.rule().summary);
    Finding { facts: vec![fact], ..Finding::from_words(hit, &clause, Some(seen.name.clone()), said) }
}

/// Whether a log's last line is the reason for the exit, and not merely the last thing that happened.
fn complains(log: &Judgement) -> bool {
    static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"no such|not (found|permitted|set)|\b(cannot|can.t|could ?n.?.?t|unable|denied|refused|invalid|missing)\b",
        ])
    });
    log.ends_in_error || log.ending.as_ref().is_some_and(|ending| COMPLAINT.is_match(ending.text.as_bytes()))
}

/// The node's resolver knows no Service, and a pod on the node's network gets it unless it asks for the cluster's.
fn uses_the_nodes_resolver(pod: &Seen) -> Option<Fact> {
    let why = match pod.object.text("/spec/dnsPolicy") {
        "Default" => "dnsPolicy: Default",
        "ClusterFirst" if pod.object["spec"]["hostNetwork"] == true => "hostNetwork with dnsPolicy: ClusterFirst",
        _ => return None,
    };
    Some(untimed(format!("the pod uses the node's resolver: it has {why}")))
}

/// Whether a container died of something other than the request that happened to be its last.
fn ends_for_another_reason(log: &Judgement) -> bool {
    static ABOUT_A_REQUEST: LazyLock<Regex> = LazyLock::new(|| {
        any_of(&[
            r"api|server|kube|cluster|http|request|connect|time.?out|\b(429|5\d\d|EOF|get|list|fetch|watch|sync|start|init)",
        ])
    });
    let unrelated = log.ending.as_ref().is_some_and(|ending| !ABOUT_A_REQUEST.is_match(ending.text.as_bytes()));
    (log.class().is_cause() && log.class() != Class::ApiServerUnavailable) || (log.ends_in_error && unrelated)
}
