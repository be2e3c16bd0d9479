//! The proxy's record of what callers asked and got. It does not know which answers were injected.

use std::collections::BTreeMap;
use std::time::Instant;

use super::{Call, Shared};
use crate::evidence::{ApiClient, ApiRequest, Caller, is_api_failure};
use crate::observe::Clock;

const RECENT: usize = 30;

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
}

/// A request under way. It is recorded when dropped, so also when its caller gives up.
pub(super) struct Entry<'a> {
    pub shared: &'a Shared,
    pub call: &'a Call,
    pub path: String,
    pub agent: String,
    pub began: Instant,
    pub status: Option<u16>,
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        let traffic = &mut *self.shared.traffic.lock();
        let (at, caller) = (traffic.clock.at(self.began), &self.call.caller);
        if matches!(caller, Caller::Step(_)) && self.status.is_some() && is_api_failure(self.status) {
            traffic.failed_agent = std::mem::take(&mut self.agent);
        }
        let new = || ApiClient { caller: caller.clone(), first_at: at, requests: 0, failed: 0, recent: Vec::new() };
        let client = traffic.clients.entry(caller.clone()).or_insert_with(new);
        client.requests += 1;
        client.failed += u64::from(is_api_failure(self.status));
        if client.recent.len() == RECENT {
            client.recent.remove(0);
        }
        let (verb, path) = (self.call.verb.clone(), std::mem::take(&mut self.path));
        client.recent.push(ApiRequest { at, verb, path, status: self.status, seconds: Clock(self.began).now() });
    }
}
