//! What a caller's requests to the API server show about it.

use super::finding::fact;
use super::scene::Seen;
use super::signs::Sign;
use crate::evidence::{ApiClient, ApiRequest};
use crate::span;

/// A healthy API server starts to answer well within this many seconds.
const SLOW: f64 = 1.0;

fn failed(client: &ApiClient, request: &ApiRequest) -> bool {
    match request.status {
        Some(status) => status == 429 || status >= 500,
        // A caller that exits also leaves its last request unanswered.
        None => client.failed > 0 || request.seconds >= SLOW,
    }
}

fn outcome(request: &ApiRequest) -> String {
    match request.status {
        Some(status @ (429 | 500..)) => format!("got a {status}"),
        Some(_) => format!("took {}", span::seconds(request.seconds)),
        None if request.seconds >= SLOW => format!("had no answer in {}", span::seconds(request.seconds)),
        None => "lost its connection".into(),
    }
}

fn sign(says: String, request: &ApiRequest) -> Sign {
    let facts = vec![fact(request.at, format!("{} {} {}", request.verb, request.path, outcome(request)))];
    Sign { says, facts, ..Sign::default() }
}

fn before(client: &ApiClient, until: f64) -> &[ApiRequest] {
    &client.recent[..client.recent.partition_point(|request| request.at <= until)]
}

pub fn last_failed(client: &ApiClient, until: f64) -> Option<Sign> {
    let requests = before(client, until);
    let last = requests.last().filter(|request| failed(client, request))?;
    let says = match requests.iter().rev().take_while(|request| failed(client, request)).count() {
        1 => format!("never asked the API server again after its last request {}", outcome(last)),
        count => {
            format!("got no good answer to its last {count} requests to the API server; the last {}", outcome(last))
        }
    };
    Some(sign(says, last))
}

/// A request that failed just before the caller ended at `end`, and that it never made again with success.
pub fn never_got_past(client: &ApiClient, end: f64) -> Option<Sign> {
    let requests = &client.recent;
    let stands = |&index: &usize| {
        let request = &requests[index];
        failed(client, request)
            && request.at + request.seconds + 3.0 >= end
            && !succeeded_later(client, requests, index)
    };
    // Helm records a failure before it exits, so the request that ended it is seldom its very last.
    let request = &requests[(requests.len().saturating_sub(4)..requests.len()).rfind(stands)?];
    let says = format!("ended after its API request to {} {} {}", request.verb, request.path, outcome(request));
    Some(sign(says, request))
}

/// A request that failed and never succeeded, after which the caller wrote to `reported`: an operator that gives
/// up and says so in its resource's status.
pub fn gave_up_on(client: &ApiClient, until: f64, reported: &Seen) -> Option<Sign> {
    let requests = before(client, until);
    let own_path = format!("/{}", reported.name.name);
    let is_report = |request: &ApiRequest| {
        let path = request.path.trim_end_matches("/status");
        !is_read(request) && path.ends_with(&own_path) && is_about(path, reported)
    };
    let report = requests.iter().rposition(|request| is_report(request) && !failed(client, request))?;
    let stands = |&index: &usize| {
        let request = &requests[index];
        // Clients drop events and skip a renewal by design.
        let is_optional = ["/events", "/leases"].iter().any(|resource| request.path.contains(resource));
        failed(client, request) && !is_optional && !is_report(request) && !succeeded_later(client, requests, index)
    };
    let request = &requests[(0..report).find(stands)?];
    let (verb, path, name) = (&request.verb, &request.path, &reported.name);
    let mut sign = sign(format!("gave up on its API request to {verb} {path}, which {}", outcome(request)), request);
    sign.facts.push(fact(requests[report].at, format!("it updated {name}, which {}", reported.problem.as_ref()?)));
    Some(sign)
}

fn succeeded_later(client: &ApiClient, requests: &[ApiRequest], index: usize) -> bool {
    let repeats = |later: &&ApiRequest| later.path == requests[index].path && later.verb == requests[index].verb;
    requests[index + 1..].iter().filter(repeats).any(|later| !failed(client, later))
}

/// Slow answers took up most of the time from `from` to `until`, or the last requests were all slow.
pub fn mostly_waiting(client: &ApiClient, from: f64, until: f64) -> Option<Sign> {
    let requests = before(client, until);
    let slow: Vec<&ApiRequest> = requests.iter().filter(|request| request.seconds >= SLOW / 2.0).collect();
    let last = slow.last().filter(|last| last.at + last.seconds + 2.0 * SLOW >= until)?;
    let waited = slow.iter().map(|request| request.seconds).sum::<f64>().min(until - from);
    let says = format!("spent {} waiting for slow answers from the API server", span::seconds(waited));
    let mostly = waited >= (until - from) / 2.0 || (slow.len() >= 10 && slow.len() == requests.len());
    mostly.then(|| Sign { waited: Some(waited), ..sign(says, last) })
}

/// How often the caller read this object, or its collection, after the last thing that it wrote.
pub fn polls(client: &ApiClient, seen: &Seen) -> usize {
    // Helm's own records do not count as writing.
    let latest = client.recent.iter().rev().filter(|request| !request.path.contains("/secrets"));
    latest.take_while(|request| is_read(request)).filter(|request| is_about(&request.path, seen)).count()
}

/// When the caller last read this object, if its last act was to ask for it again. A watch has no last look.
pub fn last_look(client: &ApiClient, seen: &Seen) -> Option<f64> {
    let last = client.recent.last().filter(|last| last.verb != "watch" && is_about(&last.path, seen))?;
    (polls(client, seen) > 1).then_some(last.at)
}

fn is_read(request: &ApiRequest) -> bool {
    ["get", "list", "watch"].contains(&request.verb.to_lowercase().as_str())
}

/// Whether `path` is that of the object or of its collection.
fn is_about(path: &str, seen: &Seen) -> bool {
    let kind = seen.name.kind.to_lowercase();
    let path = path.strip_suffix(&format!("/{}", seen.name.name)).unwrap_or(path);
    let (scope, resource) = path.rsplit_once('/').unwrap_or_default();
    let in_scope = !scope.contains("/namespaces/") || scope.ends_with(&format!("/{}", seen.name.namespace));
    let ending = resource.strip_prefix(kind.trim_end_matches('y'));
    in_scope && ending.is_some_and(|plural| ["s", "es", "ies", "ys"].contains(&plural))
}

/// Whether the caller's last act was to ask for the same thing again and again.
pub fn ends_polling(client: &ApiClient) -> bool {
    let Some(last) = client.recent.last() else { return false };
    client.recent.iter().rev().take(12).filter(|request| request.path == last.path).count() > 2
}
