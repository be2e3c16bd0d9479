//! Advice from all that an attempt saw, which rules out much that a message alone leaves open.

use serde_json::Value;

use super::attempt::FailedAttempt;
use super::candidate::Candidate;
use super::tracked::{Tracked, words};
use super::{check_advice, expectation_advice};
use crate::diagnose::{Class, DeadlineOwner, advice};
use crate::facts::{Name, RootError};
use crate::span;

/// What Kubernetes allows a Deployment that sets no progress deadline, in seconds.
const DEFAULT_PROGRESS_DEADLINE: i64 = 600;

/// By the objects if they tell, or else by the message, or else by the class.
pub fn of(attempt: &FailedAttempt, cause: &Candidate) -> String {
    let subject = cause.object.as_ref().and_then(|name| attempt.by_name(name));
    (cause.advice.clone())
        .or_else(|| by_subject(attempt, cause, subject?))
        .or_else(|| by_other_objects(attempt, cause))
        .or_else(|| Some(advice::advice(cause.error?, &cause.message)))
        .unwrap_or_else(|| cause.class.entry().advice.into())
}

fn by_subject(attempt: &FailedAttempt, cause: &Candidate, subject: &Tracked) -> Option<String> {
    let root = cause.error.map(|error| error.root);
    match cause.class {
        Class::LoadBalancerPending => Some(address_too_late(attempt, subject, cause.waited?)),
        Class::HostPortConflict if root == Some(RootError::PortInUse) && subject.is_pod() => {
            Some(port_taken(attempt, subject, &cause.message))
        }
        Class::OomKilled if root.is_none() => out_of_memory(subject),
        Class::CrashLoop => crash(attempt, subject),
        Class::ProbeFailing => {
            let event = subject.events("Unhealthy").next_back()?;
            let error = attempt.reader.message(&event.reason, &event.message)?;
            (error.fact.class == Class::ProbeFailing).then(|| advice::advice(error.fact, &event.message))
        }
        Class::FailedPodsLeft => attempt.job_that_got_past(subject).map(|job| {
            format!("make the pods of {} wait for what they need, instead of failing and being run again.", job.name)
        }),
        Class::RolloutStalled if subject.is_custom() => Some(format!(
            "read the log of the controller of {} for why it does not finish; if it is only slow, {}.",
            subject.name,
            more_time(attempt)
        )),
        Class::RolloutStalled => longer_progress_deadline(attempt, subject),
        class => {
            let mut problems = attempt.evidence.problems.iter().filter(|problem| problem.class == Some(class));
            let finding =
                problems.find(|problem| problem.object == cause.object).map_or("", |problem| &problem.message);
            check_advice::of(attempt, class, subject, finding)
                .or_else(|| expectation_advice::of(attempt, class, subject, finding))
        }
    }
}

fn by_other_objects(attempt: &FailedAttempt, cause: &Candidate) -> Option<String> {
    let message = &cause.message;
    let of_kind = |kind: &'static str| attempt.objects.iter().filter(move |tracked| tracked.name.kind == kind);
    match cause.error?.root {
        RootError::ReleaseBusy => of_kind("Secret").filter(|record| !record.gone).find_map(pending_release),
        RootError::KindNotServed => {
            let kind = Name::Kind.within(message)?;
            let crd = of_kind("CustomResourceDefinition").find(|crd| crd.object.text("/spec/names/kind") == kind)?;
            let wanted =
                Name::ApiVersion.within(message)?.strip_prefix(crd.object.text("/spec/group"))?.strip_prefix('/')?;
            let versions = crd.object.list("/spec/versions");
            let name = &crd.name.name;
            Some(if versions.iter().any(|version| version["name"] == wanted && version["served"] != false) {
                format!("run `kubectl wait --for condition=Established crd/{name}` before creating a {kind}.")
            } else {
                format!(
                    "apply a CRD {name} that serves {wanted}, as Helm never upgrades crds/, or use a version that it has."
                )
            })
        }
        RootError::ConfigNotFound if Name::Key.within(message).is_none() => {
            let [kind, name] = Name::Object.parts(message)?;
            let is_named = |tracked: &&Tracked| {
                tracked.name.name == name && tracked.name.kind.eq_ignore_ascii_case(kind.trim_end_matches('s'))
            };
            let deleted = attempt.objects.iter().filter(is_named).find(|tracked| tracked.gone)?;
            Some(format!("keep {}, which was deleted, for as long as anything names it.", deleted.name))
        }
        RootError::NoSuchHost if cause.class == Class::DnsFailure => {
            let host = Name::Host.within(message)?;
            let is_it = |service: &Tracked| host.split('.').take(2).eq([&service.name.name, &service.name.namespace]);
            of_kind("Service").any(is_it).then(|| {
                format!("retry the lookup of {host} at start-up, and let no NetworkPolicy block port 53: its Service exists.")
            })
        }
        _ => None,
    }
}

/// How to move the deadline that ran out.
pub fn more_time(attempt: &FailedAttempt) -> &'static str {
    match attempt.waiter {
        DeadlineOwner::Installer => "let the installer wait longer",
        DeadlineOwner::Progress => "raise the Deployment's progressDeadlineSeconds",
        DeadlineOwner::Step => "raise the step's `timeout`",
        DeadlineOwner::HealthCheck => "raise `healthy.within`",
    }
}

fn address_too_late(attempt: &FailedAttempt, service: &Tracked, waited: f64) -> String {
    match service.object.text("/spec/loadBalancerClass") {
        "" => format!(
            "{}: {} had {} for its address, and real load balancers need several minutes. Let no inner wait be shorter than the configured timeout.",
            more_time(attempt),
            service.name,
            span::seconds(waited)
        ),
        class => format!(
            "install the controller of the loadBalancerClass {class}, or leave the class out of {}.",
            service.name
        ),
    }
}

/// Declaring the port keeps pods apart, and does nothing about any other program.
fn port_taken(attempt: &FailedAttempt, pod: &Tracked, message: &str) -> String {
    let port = Name::Port.within(message).map_or("the port".into(), |port| format!("port {port}"));
    let may_hold_it = |other: &&Tracked| {
        other.is_pod()
            && other.observed.touched
            && other.name != pod.name
            && other.observed.deleted_at.is_none()
            && other.object["spec"]["hostNetwork"] == true
            && other.object["spec"]["nodeName"] == pod.object["spec"]["nodeName"]
    };
    match attempt.objects.iter().find(may_hold_it) {
        Some(other) => format!(
            "declare {port} as a hostPort, so that the scheduler keeps the pod off the node of {}; with no other node, also set maxSurge: 0.",
            other.name
        ),
        None => format!(
            "make {port} configurable, or let the program carry on without it: no other pod that the steps made is on that node's network."
        ),
    }
}

fn last_exit(status: &Value) -> &Value {
    let now = &status["state"]["terminated"];
    if now.is_null() { &status["lastState"]["terminated"] } else { now }
}

fn out_of_memory(pod: &Tracked) -> Option<String> {
    let status = pod.suspect_containers().find(|status| last_exit(status)["reason"] == "OOMKilled")?;
    let (name, container) =
        (words(&status["name"]), pod.object.containers().find(|spec| spec["name"] == status["name"])?);
    Some(match words(&container["resources"]["limits"]["memory"]) {
        "" => format!(
            "request the memory that container {name} needs, or make it use less: it has no limit, and the node ran out."
        ),
        limit => format!(
            "raise the memory limit of container {name} from {limit}, or size its heap and caches to fit within it."
        ),
    })
}

fn crash(attempt: &FailedAttempt, pod: &Tracked) -> Option<String> {
    let status = pod.suspect_containers().find(|status| !last_exit(status).is_null())?;
    let (name, code) = (words(&status["name"]), last_exit(status)["exitCode"].as_i64()?);
    let reused_values = attempt.evidence.steps.last().is_some_and(|step| step.command.contains("--reuse-values"));
    Some(match code {
        _ if reused_values => format!(
            "try the upgrade with `--reset-then-reuse-values`, as `--reuse-values` leaves out the new chart's defaults. If that cures container {name}, give each new key a default in the templates; if not, fix what its log says."
        ),
        0 => format!(
            "keep the program of container {name} in the foreground, as it exits with 0 and is restarted; work that ends belongs in a Job or an init container."
        ),
        126 | 127 => format!(
            "correct the command of container {name}, or add it to the image: exit code {code} is a shell's for one that it cannot run."
        ),
        _ => match volume_of_an_earlier_run(attempt, pod, status) {
            Some(volume) => format!(
                "make the start of container {name} safe to repeat: it worked once with the same image and command, and its volume {volume} keeps what that run left. If its log tells of something else, fix that."
            ),
            None => {
                format!("fix what makes container {name} exit with {code}, which the log of its last run should say.")
            }
        },
    })
}

/// A volume that the container mounts, and mounted before in a pod that became ready.
fn volume_of_an_earlier_run<'a>(attempt: &FailedAttempt, pod: &'a Tracked, status: &Value) -> Option<&'a str> {
    let container = pod.object.containers().find(|container| container["name"] == status["name"])?;
    let is_same =
        |other: &Value| ["name", "image", "command", "args", "env"].iter().all(|key| other[key] == container[key]);
    // A server with no probe is ready for a moment even if it never works.
    let is_init = pod.object.list("/status/initContainerStatuses").contains(status);
    let ran_before = |other: &&Tracked| {
        let is_itself = other.object.uid() == pod.object.uid();
        let is_earlier = if is_itself { is_init } else { other.born() < pod.born() && other.problem.is_none() };
        is_earlier && other.was_ever_ready() && other.object.containers().any(is_same)
    };
    let earlier: Vec<&Tracked> = attempt.objects.iter().filter(|other| other.is_pod()).filter(ran_before).collect();
    let mounts = container["volumeMounts"].as_array()?;
    let is_shared = |volume: &&Value| {
        let has_it = |other: &&Tracked| match other.object.uid() == pod.object.uid() {
            true => volume["emptyDir"].is_object() || volume["persistentVolumeClaim"].is_object(),
            false => volume["persistentVolumeClaim"].is_object() && other.object.list("/spec/volumes").contains(volume),
        };
        mounts.iter().any(|mount| mount["name"] == volume["name"]) && earlier.iter().any(has_it)
    };
    pod.object.list("/spec/volumes").iter().find(is_shared)?["name"].as_str()
}

fn longer_progress_deadline(attempt: &FailedAttempt, subject: &Tracked) -> Option<String> {
    let allowed =
        subject.object.number("/spec/progressDeadlineSeconds").filter(|_| subject.missed_deadline().is_some());
    Some(match allowed.filter(|allowed| *allowed < DEFAULT_PROGRESS_DEADLINE) {
        Some(allowed) => format!(
            "raise progressDeadlineSeconds of {} from {allowed} to what a slow, busy node needs; the default is {DEFAULT_PROGRESS_DEADLINE}.",
            subject.name
        ),
        None => format!(
            "{}; if more time does not help {}, read its events and its pods' logs.",
            more_time(attempt),
            subject.name
        ),
    })
}

/// Helm keeps each revision in a Secret, with its state in a label.
fn pending_release(record: &Tracked) -> Option<String> {
    let label = |name: &str| words(&record.object["metadata"]["labels"][name]);
    let (release, state, namespace) = (label("name"), label("status"), &record.name.namespace);
    if label("owner") != "helm" || !state.starts_with("pending-") {
        return None;
    }
    let (command, why) = match label("version") {
        "1" => ("uninstall", ", with no revision to roll back to"),
        _ => ("rollback", ""),
    };
    Some(format!(
        "when no other Helm run is under way, run `helm {command} {release} -n {namespace}`, and then the step again: the release is still {state}{why}."
    ))
}
