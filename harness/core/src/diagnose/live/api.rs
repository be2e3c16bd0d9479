//! What a caller's requests to the API server show about it.

use super::attempt::FailedAttempt;
use super::candidate::{Candidate, fact};
use super::requests::{is_about, is_read};
use super::tracked::Tracked;
use crate::diagnose::summary::predicate;
use crate::diagnose::{Class, Fact};
use crate::evidence::{ApiClient, ApiRequest, Caller, is_api_failure};
use crate::facts::{LoggedError, Support};
use crate::span;

/// A healthy API server starts to answer well within this many seconds.
const SLOW: f64 = 1.0;

fn failed(client: &ApiClient, request: &ApiRequest) -> bool {
    match request.status {
        Some(_) => is_api_failure(request.status),
        // A caller that exits also leaves its last request unanswered.
        None => client.failed > 0 || request.seconds >= SLOW,
    }
}

fn outcome(request: &ApiRequest) -> String {
    match request.status {
        Some(status @ 400..) => format!("got a {status}"),
        Some(_) => format!("took {}", span::seconds(request.seconds)),
        None if request.seconds >= SLOW => format!("had no answer in {}", span::seconds(request.seconds)),
        None => "lost its connection".into(),
    }
}

/// A request that explains its caller's trouble.
pub struct FailedRequest<'a> {
    request: &'a ApiRequest,
    /// Reads on from the caller's name.
    predicate: String,
    /// What the caller did about it.
    reaction: Option<Fact>,
    waited: Option<f64>,
}

impl<'a> FailedRequest<'a> {
    fn new(predicate: String, request: &'a ApiRequest) -> Self {
        Self { request, predicate, reaction: None, waited: None }
    }

    fn advice(&self) -> String {
        let ApiRequest { verb, path, .. } = self.request;
        match self.waited {
            Some(_) => "allow for slow answers from the API server in every deadline, or make fewer requests one after another.".into(),
            None => format!(
                "retry the request to {verb} {path}, and every other API call, with a backoff for a minute or more; a busy API server fails some."
            ),
        }
    }

    /// A 429 or a 5xx is the API server's failure, unless its `Status` says whose it is: a webhook's, a budget's.
    pub fn candidate(self, attempt: &FailedAttempt, caller: &str) -> Candidate {
        let refusal = attempt.reader.refusal(self.request).filter(|_| self.waited.is_none());
        if let Some(candidate) = aggregated(attempt, self.request, caller).filter(|_| self.waited.is_none()) {
            return candidate;
        }
        match refusal.filter(|error| error.fact.class != Class::ApiServerUnavailable) {
            Some(error) => refused(self.request, &error, caller),
            None => Candidate {
                advice: Some(self.advice()),
                facts: [describe(self.request)].into_iter().chain(self.reaction).collect(),
                waited: self.waited,
                ..Candidate::saying(Class::ApiServerUnavailable, caller, &self.predicate)
            },
        }
    }
}

/// The API server answers 503 for a group whose own server is down.
fn aggregated(attempt: &FailedAttempt, request: &ApiRequest, caller: &str) -> Option<Candidate> {
    let mut parts = request.path.strip_prefix("/apis/").filter(|_| request.status == Some(503))?.split('/');
    let name = format!("{1}.{0}", parts.next()?, parts.next()?);
    let is_down = |tracked: &&Tracked| {
        tracked.name.kind == "APIService" && tracked.name.name == name && tracked.problem.is_some()
    };
    let service = attempt.objects.iter().find(is_down)?;
    let predicate = format!("needed {}, which {}", service.name, service.problem.as_ref()?);
    let candidate = Candidate::saying(Class::ApiserviceUnavailable, caller, &predicate);
    Some(Candidate { object: Some(service.name.clone()), facts: vec![describe(request)], ..candidate })
}

fn describe(request: &ApiRequest) -> Fact {
    fact(request.at, format!("{} {} {}", request.verb, request.path, outcome(request)))
}

fn refused(request: &ApiRequest, error: &LoggedError, caller: &str) -> Candidate {
    let candidate = Candidate::from_error(error, &format!("{caller} {}", predicate(error.fact)), None);
    // The caller may have expected the refusal, and what it says itself comes first.
    let support = candidate.support.max(Support::Implied);
    Candidate { facts: vec![describe(request)], support, is_only_in_status: true, ..candidate }
}

/// The one kind of trouble that a pod can show while it is healthy.
pub fn of_pod(attempt: &FailedAttempt, pod: &Tracked) -> Option<Candidate> {
    let (client, name) = (attempt.client(&Caller::Pod(pod.name.clone()))?, pod.name.to_string());
    let gave_up = || {
        // An operator's report more likely tells of another pod that is in trouble.
        let alone = attempt.unhealthy().all(|other| !other.is_pod() || other.name == pod.name);
        attempt.unhealthy().filter(|_| alone).find_map(|reported| gave_up_on(client, pod.until, reported))
    };
    let failed = last_failed(client, pod.until)
        .or_else(|| (client.failed > 0).then(gave_up)?)
        .or_else(|| mostly_waiting(client, pod.born(), pod.until));
    let candidate = failed.map(|request| request.candidate(attempt, &name));
    let candidate = candidate.or_else(|| last_refused(attempt, client, pod.until, &name))?;
    Some(Candidate { object: Some(pod.name.clone()), ..candidate })
}

/// The caller's last request, if the API server refused it for a reason that has a class.
pub fn last_refused(attempt: &FailedAttempt, client: &ApiClient, until: f64, caller: &str) -> Option<Candidate> {
    // Helm records a failure before it exits.
    let is_record =
        |request: &&ApiRequest| request.path.contains("/secrets/sh.helm.release.") && request.refusal.is_none();
    let request = before(client, until).iter().rfind(|request| !is_record(request))?;
    // Callers ask whether something exists, and create what may be there, as a matter of course.
    let is_routine =
        (request.status == Some(404) && is_read(request)) || request.refusal.as_ref()?.reason == "AlreadyExists";
    let error = attempt
        .reader
        .refusal(request)
        .filter(|error| !is_routine && error.fact.class != Class::ApiServerUnavailable)?;
    Some(refused(request, &error, caller))
}

fn before(client: &ApiClient, until: f64) -> &[ApiRequest] {
    &client.recent[..client.recent.partition_point(|request| request.at <= until)]
}

pub fn last_failed(client: &ApiClient, until: f64) -> Option<FailedRequest<'_>> {
    let requests = before(client, until);
    let last = requests.last().filter(|request| failed(client, request))?;
    let says = match requests.iter().rev().take_while(|request| failed(client, request)).count() {
        1 => format!("never asked the API server again after its last request {}", outcome(last)),
        count => {
            format!("got no good answer to its last {count} requests to the API server; the last {}", outcome(last))
        }
    };
    Some(FailedRequest::new(says, last))
}

/// A request that failed just before the caller ended at `end`, and that it never made again with success.
pub fn never_got_past(client: &ApiClient, end: f64) -> Option<FailedRequest<'_>> {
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
    Some(FailedRequest::new(says, request))
}

/// A request that failed and never succeeded, after which the caller wrote to `reported`: an operator that gives
/// up and says so in its resource's status.
fn gave_up_on<'a>(client: &'a ApiClient, until: f64, reported: &Tracked) -> Option<FailedRequest<'a>> {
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
    let says = format!("gave up on its API request to {verb} {path}, which {}", outcome(request));
    let reaction = fact(requests[report].at, format!("it updated {name}, which {}", reported.problem.as_ref()?));
    Some(FailedRequest { reaction: Some(reaction), ..FailedRequest::new(says, request) })
}

/// The requests that failed, and that the caller never made again with success.
pub fn never_repeated(client: &ApiClient) -> impl Iterator<Item = Fact> {
    let requests = &client.recent;
    let stands = |&index: &usize| {
        requests[index].status.is_some()
            && failed(client, &requests[index])
            && !succeeded_later(client, requests, index)
    };
    (0..requests.len()).filter(stands).map(|index| {
        let ApiRequest { at, verb, path, .. } = &requests[index];
        fact(
            *at,
            format!(
                "{}: {verb} {path} {}, and was never made again with success",
                client.workload,
                outcome(&requests[index])
            ),
        )
    })
}

fn succeeded_later(client: &ApiClient, requests: &[ApiRequest], index: usize) -> bool {
    let repeats = |later: &&ApiRequest| later.path == requests[index].path && later.verb == requests[index].verb;
    requests[index + 1..].iter().filter(repeats).any(|later| !failed(client, later))
}

/// Slow answers took up most of the time from `from` to `until`, or the last requests were all slow.
pub fn mostly_waiting(client: &ApiClient, from: f64, until: f64) -> Option<FailedRequest<'_>> {
    let requests = before(client, until);
    let slow: Vec<&ApiRequest> = requests.iter().filter(|request| request.seconds >= SLOW / 2.0).collect();
    let last = slow.last().filter(|last| last.at + last.seconds + 2.0 * SLOW >= until)?;
    let waited = slow.iter().map(|request| request.seconds).sum::<f64>().min(until - from);
    let says = format!("spent {} waiting for slow answers from the API server", span::seconds(waited));
    let mostly = waited >= (until - from) / 2.0 || (slow.len() >= 10 && slow.len() == requests.len());
    mostly.then(|| FailedRequest { waited: Some(waited), ..FailedRequest::new(says, last) })
}
