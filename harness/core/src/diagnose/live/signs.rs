//! What the table looks for in an object, where no message spells it out.

use serde_json::Value;

use super::api;
use super::finding::fact;
use super::scene::{Scene, Seen};
use crate::diagnose::{DeadlineOwner, Fact};
use crate::evidence::{Caller, ClusterEvent, Pull};
use crate::{health, span};

/// What one rule saw in one object.
#[derive(Default)]
pub struct Sign {
    /// Reads on from the object's name.
    pub says: String,
    pub facts: Vec<Fact>,
    /// For what more time might have cured: how long it had been waited for. `None` for what is broken.
    pub waited: Option<f64>,
    /// What tells this from another failure of the same class in the same workload.
    pub key: String,
}

fn when(scene: &Scene) -> &'static str {
    match scene.waiter {
        DeadlineOwner::Installer => "when the installer gave up",
        DeadlineOwner::Progress => "when the progress deadline ran out",
        DeadlineOwner::Step => "when the step timed out",
        DeadlineOwner::HealthCheck => "when the health check gave up",
    }
}

/// Seconds from the object's creation, or else from the last step's start, to the deadline.
fn age(scene: &Scene, seen: &Seen) -> f64 {
    let step_began = scene.evidence.steps.last().map_or(0.0, |step| step.started_at);
    let from = if seen.is_pod() { seen.born() } else { seen.born().max(step_began) };
    (scene.deadline.min(seen.until) - from).max(0.0)
}

fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn no_address(scene: &Scene, seen: &Seen) -> Option<Sign> {
    let service = &seen.object;
    let pending =
        service.text("/spec/type") == "LoadBalancer" && service.list("/status/loadBalancer/ingress").is_empty();
    (service.is("", "Service") && pending).then(|| {
        let waited = (scene.deadline.min(seen.until) - seen.since()).max(0.0);
        // It may have become a load balancer in an upgrade.
        let after = if seen.since() - seen.born() < 0.5 { "creating it" } else { "asking for one" };
        let says = format!("had no address {}, {} after {after}", when(scene), span::seconds(waited));
        Sign { says, waited: Some(waited), ..Sign::default() }
    })
}

pub fn unbound_claim(scene: &Scene, seen: &Seen) -> Option<Sign> {
    // Such a claim is bound once its pod has a node, so it is the pod that needs explaining.
    let waits_for_pod = seen.events.last().is_some_and(|event| event.reason.starts_with("WaitFor"));
    (seen.object.is("", "PersistentVolumeClaim") && seen.problem.is_some() && !waits_for_pod).then(|| Sign {
        says: format!("was not bound {}", when(scene)),
        facts: seen.events.last().map(|event| fact(event.first_at, &event.message)).into_iter().collect(),
        waited: Some(age(scene, seen)),
        ..Sign::default()
    })
}

/// The one sign that a pod can show while it is healthy.
pub fn failed_request(scene: &Scene, seen: &Seen) -> Option<Sign> {
    let client = scene.client(&Caller::Pod(seen.name.clone()))?;
    let gave_up = || {
        // An operator's report more likely tells of another pod that is in trouble.
        let alone = scene.suspects().all(|other| !other.is_pod() || other.name == seen.name);
        scene.suspects().filter(|_| alone).find_map(|reported| api::gave_up_on(client, seen.until, reported))
    };
    api::last_failed(client, seen.until)
        .or_else(|| (client.failed > 0).then(gave_up)?)
        .or_else(|| api::mostly_waiting(client, seen.born(), seen.until))
}

pub fn slow_pull(scene: &Scene, seen: &Seen) -> Option<Sign> {
    let pod = &seen.object;
    if !seen.is_pod() || seen.problem.is_none() || health::restarts(pod) > 0 || seen.phase() == "Failed" {
        return None;
    }
    let deadline = scene.deadline.min(seen.until);
    let on_node: Vec<&Pull> =
        scene.evidence.pulls.iter().filter(|pull| pull.node == pod.text("/spec/nodeName")).collect();
    let mut pulls: Vec<Pulling> = pod.containers().filter_map(|c| Pulling::of(seen, c, &on_node, deadline)).collect();
    pulls.dedup_by_key(|pull| pull.image);
    let total: f64 = pulls.iter().map(|pull| pull.seconds).sum();
    let longest = pulls.into_iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds))?;
    let Pulling { image, began, ended, seconds, limited } = longest;
    let (took, had) = (span::seconds(total), age(scene, seen));
    let says = match ended {
        None if limited => format!("had no image {}: the registry answered 429 to the pull of {image}", when(scene)),
        None if seconds >= 1.0 || total >= had / 2.0 => {
            format!(
                "was still pulling {image} {}, {} after the pull began",
                when(scene),
                span::seconds(deadline - began)
            )
        }
        Some(_) if total >= had / 2.0 => {
            format!("spent {took} of the {} that it had on pulling {image}", span::seconds(had))
        }
        _ => return None,
    };
    let mut facts = vec![fact(began, format!("the pull of {image} began"))];
    facts.extend(ended.map(|at| fact(at, format!("the pull of {image} ended"))));
    let key = if limited { "rate limited" } else { "" }.into();
    Some(Sign { says, facts, waited: Some(deadline - began), key })
}

/// The pull of one container's image, up to the deadline.
struct Pulling<'a> {
    image: &'a str,
    began: f64,
    ended: Option<f64>,
    /// Spent waiting for the registry.
    seconds: f64,
    limited: bool,
}

impl<'a> Pulling<'a> {
    fn of(seen: &Seen, container: &'a Value, on_node: &[&Pull], deadline: f64) -> Option<Self> {
        let image = words(&container["image"]);
        let event = |reason| seen.events(reason).find(|event| event.message.contains(&format!("\"{image}\"")));
        let is_it = |pull: &&Pull| pull.image.ends_with(image) || pull.image.ends_with(&format!("{image}:latest"));
        let tries: Vec<&Pull> =
            on_node.iter().copied().filter(is_it).filter(|pull| pull.started_at >= seen.born()).collect();
        let began = event("Pulling").map(|event| event.first_at).into_iter().chain(tries.first().map(|p| p.started_at));
        let began = began.min_by(f64::total_cmp).filter(|began| *began < deadline)?;
        let status = seen.object.container_statuses().find(|status| status["name"] == container["name"]);
        let waiting = status.map_or("ContainerCreating", |status| words(&status["state"]["waiting"]["reason"]));
        let refusal = tries.last().and_then(|pull| pull.refused);
        if refusal != Some(429) && waiting.contains("Image") {
            return None;
        }
        let fetched = tries.last().and_then(|pull| pull.ended_at).filter(|_| waiting.is_empty());
        let ended = event("Pulled").map(|event| event.first_at).or(fetched).filter(|at| *at <= deadline);
        let (end, limited) = (ended.unwrap_or(deadline), tries.iter().any(|pull| pull.refused == Some(429)));
        // The kubelet pulls one image at a time, so any pull on the node holds this one up. The rest of
        // the time went on unpacking, which tells of a slow node and not of a slow registry.
        let overlap = |pull: &&Pull| (pull.ended_at.unwrap_or(end).min(end) - pull.started_at.max(began)).max(0.0);
        let busy = if limited || on_node.is_empty() { end - began } else { on_node.iter().map(overlap).sum() };
        Some(Self { image, began, ended, seconds: busy.min(end - began), limited })
    }
}

pub fn out_of_memory(_: &Scene, seen: &Seen) -> Option<Sign> {
    seen.problem.as_ref()?;
    let name = seen.suspect_containers().find_map(|status| {
        let ends = [&status["state"]["terminated"], &status["lastState"]["terminated"]];
        (ends.into_iter().find(|end| !end.is_null())?["reason"] == "OOMKilled").then(|| words(&status["name"]))
    })?;
    let container = seen.object.containers().find(|container| container["name"] == name);
    let limit = match container.map_or("", |container| words(&container["resources"]["limits"]["memory"])) {
        "" => "no limit".into(),
        limit => format!("a limit of {limit}"),
    };
    Some(Sign {
        says: format!("ran out of memory: container {name}, with {limit}, was killed"),
        facts: vec![fact(seen.since(), format!("container {name}: OOMKilled"))],
        key: name.into(),
        ..Sign::default()
    })
}

fn killed_by_probe<'a>(seen: &Seen<'a>) -> Option<&'a ClusterEvent> {
    seen.events("Killing").rfind(|event| event.message.contains(" probe"))
}

/// One refused connection is only a server that is still starting.
fn failed_probe<'a>(seen: &Seen<'a>) -> Option<&'a ClusterEvent> {
    let failures: u64 = seen.events("Unhealthy").map(|event| event.count).sum();
    seen.events("Unhealthy").next_back().filter(|event| failures > 1 || !event.message.contains("connection refused"))
}

pub fn crashing(_: &Scene, seen: &Seen) -> Option<Sign> {
    let pod = &seen.object;
    if seen.problem.is_none() || seen.phase() == "Failed" || killed_by_probe(seen).is_some() {
        return None;
    }
    let pod_is_ready = health::problem(pod).is_none();
    let policy = pod.text("/spec/restartPolicy");
    seen.suspect_containers().find_map(|status| {
        let (restarts, now) = (status["restartCount"].as_u64().unwrap_or(0), &status["state"]["terminated"]);
        let exit = if now.is_null() { &status["lastState"]["terminated"] } else { now };
        let code = exit["exitCode"].as_i64()?;
        let crashing = match (now.is_null(), status["state"]["running"].is_null()) {
            (false, _) if code == 0 => policy == "Always" && pod.list("/status/containerStatuses").contains(status),
            (false, _) => policy != "Never",
            (true, true) => true,
            // One restart that it came back from does not explain a probe that fails now.
            (true, false) => pod_is_ready || restarts > 1 || failed_probe(seen).is_none(),
        };
        let name = words(&status["name"]);
        let times = match restarts {
            0 => "is about to restart".to_owned(),
            1 => "has restarted once".to_owned(),
            count => format!("has restarted {count} times"),
        };
        crashing.then(|| Sign {
            says: format!("keeps exiting: container {name} ended with exit code {code} and {times}"),
            key: name.into(),
            ..Sign::default()
        })
    })
}

pub fn failing_probe(scene: &Scene, seen: &Seen) -> Option<Sign> {
    seen.problem.as_ref().filter(|_| seen.is_pod() && seen.phase() != "Failed")?;
    if let Some(kill) = killed_by_probe(seen) {
        let probe = if kill.message.contains("startup") { "startup" } else { "liveness" };
        let failure = seen.events("Unhealthy").rfind(|event| event.message.to_lowercase().starts_with(probe));
        let facts = failure.into_iter().chain([kill]).map(|event| fact(event.first_at, &event.message)).collect();
        return Some(Sign {
            says: format!("is being restarted by its {probe} probe"),
            facts,
            waited: None,
            key: probe.into(),
        });
    }
    let may_only_be_slow =
        health::restarts(&seen.object) == 0 && scene.lineage(seen).any(|o| o.missed_deadline().is_some());
    let failure = failed_probe(seen).filter(|_| !may_only_be_slow)?;
    let probe = failure.message.split(' ').next().unwrap_or_default().to_lowercase();
    Some(Sign {
        says: format!("was still failing its {probe} probe {}", when(scene)),
        facts: vec![fact(failure.first_at, &failure.message)],
        waited: Some(age(scene, seen)),
        key: probe,
    })
}

pub fn ended_in_failure(scene: &Scene, seen: &Seen) -> Option<Sign> {
    let health::Unhealthy::Ended { how } = health::judge(&seen.object)? else { return None };
    let says = match scene.job_that_got_past(seen) {
        Some(job) => format!("was left failed, though {} succeeded in the end: {how}", job.name),
        None => format!("failed: {how}"),
    };
    Some(Sign { says, ..Sign::default() })
}

pub fn not_ready(scene: &Scene, seen: &Seen) -> Option<Sign> {
    let has_ended = matches!(health::judge(&seen.object), Some(health::Unhealthy::Ended { .. }));
    let problem = seen.problem.as_ref().filter(|_| !has_ended)?;
    let waited = Some(age(scene, seen));
    let below = scene.children(seen).into_iter().flat_map(|child| [vec![child], scene.children(child)].concat());
    let pods = below.filter(|pod| pod.is_pod() && scene.is_troubled(pod));
    let slow = pods.filter_map(|pod| Some(fact(pod.since(), format!("{} {}", pod.name, pod.problem.as_ref()?))));
    let mut facts: Vec<Fact> = slow.take(2).collect();
    let Some(at) = seen.missed_deadline() else {
        let says = format!("was not ready {}: it {problem}", when(scene));
        return Some(Sign { says, facts, waited, ..Sign::default() });
    };
    let allowed = span::seconds(seen.object.number("/spec/progressDeadlineSeconds").unwrap_or(600) as f64);
    facts.push(fact(at, format!("{}: ProgressDeadlineExceeded", seen.name)));
    let says = format!("missed its progress deadline of {allowed} while its pods were still starting");
    Some(Sign { says, facts, waited, key: "progress deadline".into() })
}
