//! Whether an image's pull used up a pod's time.

use serde_json::Value;

use super::advice::more_time;
use super::attempt::FailedAttempt;
use super::candidate::{Candidate, fact};
use super::tracked::{Tracked, words};
use crate::diagnose::Class;
use crate::evidence::Pull;
use crate::{health, span};

pub fn slow_pull(attempt: &FailedAttempt, tracked: &Tracked) -> Option<Candidate> {
    let pod = &tracked.object;
    if !tracked.is_pod() || tracked.problem.is_none() || health::restarts(pod) > 0 || tracked.phase() == "Failed" {
        return None;
    }
    let deadline = attempt.deadline.min(tracked.until);
    let on_node: Vec<&Pull> =
        attempt.evidence.pulls.iter().filter(|pull| pull.node == pod.text("/spec/nodeName")).collect();
    let mut pulls: Vec<Pulling> =
        pod.containers().filter_map(|c| Pulling::of(tracked, c, &on_node, deadline)).collect();
    pulls.dedup_by_key(|pull| pull.image);
    let total: f64 = pulls.iter().map(|pull| pull.seconds).sum();
    let longest = pulls.into_iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds))?;
    let Pulling { image, began, ended, seconds, limited } = longest;
    let (took, had) = (span::seconds(total), attempt.age(tracked));
    let says = match ended {
        None if limited => format!("had no image {}: the registry answered 429 to the pull of {image}", attempt.when()),
        None if seconds >= 1.0 || total >= had / 2.0 => {
            format!(
                "was still pulling {image} {}, {} after the pull began",
                attempt.when(),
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
    let slow = Candidate::about(Class::ImagePullSlow, &tracked.name, &says);
    let cure = if limited {
        "pull it with credentials or through a mirror"
    } else {
        "make it smaller, or pull it ahead of time"
    };
    let advice = Some(format!("{}, to allow for a cold pull of {image}; or {cure}.", more_time(attempt)));
    Some(Candidate { facts, advice, waited: Some(deadline - began), key, ..slow })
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
    fn of(tracked: &Tracked, container: &'a Value, on_node: &[&Pull], deadline: f64) -> Option<Self> {
        let image = words(&container["image"]);
        let event = |reason| tracked.events(reason).find(|event| event.message.contains(&format!("\"{image}\"")));
        let is_it = |pull: &&Pull| pull.image.ends_with(image) || pull.image.ends_with(&format!("{image}:latest"));
        let tries: Vec<&Pull> =
            on_node.iter().copied().filter(is_it).filter(|pull| pull.started_at >= tracked.born()).collect();
        let began = event("Pulling").map(|event| event.first_at).into_iter().chain(tries.first().map(|p| p.started_at));
        let began = began.min_by(f64::total_cmp).filter(|began| *began < deadline)?;
        let status = tracked.object.container_statuses().find(|status| status["name"] == container["name"]);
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
