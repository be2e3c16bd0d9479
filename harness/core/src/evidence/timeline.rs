//! One timeline, merged from all that was observed.

use super::{ApiClient, Caller, Evidence, Moment, MomentSource, Observed, Pull, StepEnd, StepRecord};

/// Kinds whose coming and going only repeats that of others.
const ECHOES: [&str; 6] = ["Endpoints", "EndpointSlice", "IPAddress", "ControllerRevision", "Lease", "ReplicaSet"];

/// All in order of time. `others` are what the evidence does not hold: faults and health checks.
pub fn timeline(evidence: &Evidence, others: &[Moment]) -> Vec<Moment> {
    let mut moments = others.to_vec();
    moments.extend(evidence.steps.iter().map(step));
    let shown = evidence.objects.iter().filter(|seen| seen.touched && !ECHOES.contains(&seen.object.kind()));
    moments.extend(shown.flat_map(|seen| states(seen, evidence)));
    moments.extend(evidence.events.iter().map(|event| {
        let times = if event.count > 1 { format!(" ({} times)", event.count) } else { String::new() };
        let text = format!("{}: {}{times}", event.reason, event.message.trim());
        Moment::new(event.first_at, MomentSource::Event, &event.object, text).bad_if(event.warning)
    }));
    moments.extend(evidence.api_clients.iter().flat_map(failed_requests));
    moments.extend(evidence.pulls.iter().map(|seen| pull(seen, evidence.ended_at)));
    moments.sort_by(|a, b| a.at.total_cmp(&b.at));
    moments
}

/// At most `limit` moments, in their order: what lasted first, then what was bad, then the latest.
pub fn excerpt(timeline: &[Moment], limit: usize) -> Vec<Moment> {
    let mut order: Vec<usize> = (0..timeline.len()).rev().collect();
    order.sort_by_key(|&index| (timeline[index].until.is_none(), !timeline[index].bad));
    order.truncate(limit);
    order.sort_unstable();
    order.into_iter().map(|index| timeline[index].clone()).collect()
}

impl Moment {
    pub fn new(at: f64, source: MomentSource, subject: impl ToString, text: impl Into<String>) -> Self {
        Self { at, until: None, source, subject: subject.to_string(), text: text.into(), bad: false }
    }

    pub fn until(self, until: f64) -> Self {
        Self { until: Some(until), ..self }
    }

    pub fn bad_if(self, bad: bool) -> Self {
        Self { bad, ..self }
    }
}

fn step(step: &StepRecord) -> Moment {
    let text = match step.end {
        StepEnd::Exit(code) => format!("exit {code}"),
        StepEnd::TimedOut => "timed out".into(),
    };
    Moment::new(step.started_at, MomentSource::Step, &step.name, text)
        .until(step.ended_at)
        .bad_if(step.end != StepEnd::Exit(0))
}

fn states(seen: &Observed, evidence: &Evidence) -> Vec<Moment> {
    let name = seen.object.reference();
    let moment = |at, text: &str| Moment::new(at, MomentSource::State, &name, text);
    let mut moments: Vec<_> = seen.created_at.map(|at| moment(at, "created")).into_iter().collect();
    moments.extend(seen.history.iter().map(|snapshot| moment(snapshot.at, &snapshot.state)));
    moments.extend(seen.deleted_at.map(|at| moment(at, "deleted")));
    if let (Some(last), None) = (moments.last_mut(), seen.deleted_at) {
        last.bad = evidence.problems.binary_search_by(|problem| by_name(problem, &name)).is_ok();
    }
    moments
}

/// Problems come in the order of their objects' names, and those with no object last.
fn by_name(problem: &super::Problem, name: &super::ObjectRef) -> std::cmp::Ordering {
    problem.object.as_ref().map_or(std::cmp::Ordering::Greater, |object| object.cmp(name))
}

fn failed_requests(client: &ApiClient) -> impl Iterator<Item = Moment> {
    let subject = match &client.caller {
        Caller::Step(name) | Caller::Other(name) => name.clone(),
        Caller::Pod(pod) => pod.to_string(),
    };
    client.recent.iter().filter(|request| super::is_api_failure(request.status)).map(move |request| {
        let answer = request.status.map_or("no answer".into(), |status| status.to_string());
        let text = format!("{} {} got {answer}", request.verb, request.path);
        Moment::new(request.at, MomentSource::Api, &subject, text).bad_if(true)
    })
}

fn pull(pull: &Pull, end: f64) -> Moment {
    let text = match (pull.refused, pull.ended_at) {
        (Some(status), _) => format!("pull by {} got {status}", pull.node),
        (None, Some(_)) => format!("pulled by {}", pull.node),
        (None, None) => format!("still being pulled by {}", pull.node),
    };
    let bad = pull.refused.is_some() || pull.ended_at.is_none();
    Moment::new(pull.started_at, MomentSource::Pull, &pull.image, text).until(pull.ended_at.unwrap_or(end)).bad_if(bad)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_spans_and_failures_before_the_latest_of_the_rest() {
        let plain = |at: f64| Moment::new(at, MomentSource::State, "x", "");
        let all = [plain(0.0).until(9.0), plain(1.0), plain(2.0).bad_if(true), plain(3.0), plain(4.0)];
        let kept: Vec<_> = excerpt(&all, 3).iter().map(|moment| moment.at).collect();
        assert_eq!(kept, [0.0, 2.0, 4.0]);
    }
}
