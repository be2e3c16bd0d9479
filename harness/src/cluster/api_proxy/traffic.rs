//! The proxy's record of what callers asked and got. It does not know which answers were injected.

use std::collections::BTreeMap;
use std::time::Instant;

use super::{ApiProxyState, Call};
use crate::observe::Clock;
use unkind_core::evidence::{ApiCall, ApiClient, ApiRequest, ApiStatus, ApiWrite, Caller, is_api_failure};

/// The most distinct calls that are listed for one caller.
const CALLS: usize = 500;
const RECENT: usize = 30;
/// How many of those may be older failures.
const STANDING: usize = 8;

pub(super) struct Traffic {
    clock: Clock,
    clients: BTreeMap<Caller, ApiClient>,
    pub failed_agent: String,
}

impl Traffic {
    pub fn new(clock: Clock) -> Self {
        Self { clock, clients: BTreeMap::new(), failed_agent: String::new() }
    }

    pub fn clients(&self) -> Vec<ApiClient> {
        self.clients.values().cloned().collect()
    }

    pub fn begin_step(&mut self) {
        self.clients.values_mut().for_each(|client| client.in_last_step = Default::default());
    }

    /// `name` is that of the object.
    pub fn add_write(&mut self, call: &Call, name: String) {
        let writes = &mut self.client(call, self.clock.now()).in_last_step.writes;
        if writes.len() < CALLS {
            writes.push(ApiWrite { call: ApiCall { verb: call.verb.clone(), path: call.path.clone() }, name });
        }
    }

    fn client(&mut self, call: &Call, at: f64) -> &mut ApiClient {
        let new = || ApiClient::new(call.caller.clone(), call.workload.path(), at);
        self.clients.entry(call.caller.clone()).or_insert_with(new)
    }
}

/// The oldest request, unless it failed and was never made again: that may be why its caller is stuck, however
/// much it has asked for since.
fn least_telling(recent: &[ApiRequest]) -> usize {
    let stands = |index: usize| {
        let ApiRequest { verb, path, status, .. } = &recent[index];
        is_api_failure(*status) && !recent[index + 1..].iter().any(|later| later.verb == *verb && later.path == *path)
    };
    (0..STANDING).find(|&index| !stands(index)).unwrap_or(STANDING)
}

/// A request under way. It is recorded when dropped, so also when its caller gives up.
pub(super) struct OpenRequest<'a> {
    pub shared: &'a ApiProxyState,
    pub call: &'a Call,
    pub agent: String,
    pub began: Instant,
    pub status: Option<u16>,
    pub refusal: Option<ApiStatus>,
}

impl Drop for OpenRequest<'_> {
    fn drop(&mut self) {
        if let Some(status) = self.status {
            self.shared.denials.lock().answered(self.call, status, self.refusal.as_ref());
        }
        let traffic = &mut *self.shared.traffic.lock();
        let (at, caller) = (traffic.clock.at(self.began), &self.call.caller);
        if matches!(caller, Caller::Step(_)) && self.status.is_some() && is_api_failure(self.status) {
            traffic.failed_agent = std::mem::take(&mut self.agent);
        }
        let client = traffic.client(self.call, at);
        client.requests += 1;
        client.failed += u64::from(is_api_failure(self.status));
        if client.recent.len() == RECENT {
            client.recent.remove(least_telling(&client.recent));
        }
        let (verb, path) = (self.call.verb.clone(), self.call.path.clone());
        let call = ApiCall { verb: verb.clone(), path: path.clone() };
        if client.in_last_step.overtaken.len() < CALLS {
            client.in_last_step.follow_failures(&call, is_api_failure(self.status) || self.status == Some(409));
        }
        for calls in [&mut client.calls, &mut client.in_last_step.calls] {
            if calls.len() < CALLS && !calls.contains(&call) {
                calls.push(call.clone());
            }
        }
        client.recent.push(ApiRequest {
            at,
            verb,
            path,
            status: self.status,
            refusal: self.refusal.take(),
            seconds: Clock(self.began).now(),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_request_is_kept_until_it_is_made_again() {
        let request = |path: &str, status| ApiRequest {
            at: 0.0,
            verb: "get".into(),
            path: path.into(),
            status,
            refusal: None,
            seconds: 0.0,
        };
        let mut recent = vec![request("/b", Some(200)); RECENT];
        assert_eq!(least_telling(&recent), 0);
        recent[0] = request("/a", Some(500));
        assert_eq!(least_telling(&recent), 1);
        recent[RECENT - 1] = request("/a", Some(200));
        assert_eq!(least_telling(&recent), 0);
    }
}
