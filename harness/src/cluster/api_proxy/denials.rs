//! Telling the attempt which calls of its pods RBAC refuses, and when it no longer does.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedSender;
use unkind_core::evidence::{ApiStatus, Caller, ObjectRef, Permission};
use unkind_core::journal::Observation;

use super::Call;

/// The most permissions that are followed at once.
const MOST: usize = 200;
/// A refusal that repeats is told ever less often, between these, so that a tight loop does not fill the journal.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct DenialFeed {
    attempt: Option<UnboundedSender<Observation>>,
    /// By workload.
    refused: HashMap<(ObjectRef, Permission), RefusedCall>,
}

struct RefusedCall {
    since: Instant,
    told_at: Option<Instant>,
    /// Of the latest call. A rule with `resourceNames` allows some paths of a resource and not others.
    verb: String,
    path: String,
}

impl DenialFeed {
    pub fn to(attempt: UnboundedSender<Observation>) -> Self {
        Self { attempt: Some(attempt), refused: HashMap::new() }
    }

    pub fn answered(&mut self, call: &Call, status: u16, refusal: Option<&ApiStatus>) {
        let caller = match &call.caller {
            Caller::Step(_) => return,
            Caller::Pod(pod) => pod,
            Caller::Other(_) => &call.workload,
        };
        match refusal.filter(|_| status == 403).and_then(|refusal| Permission::refused_in(&refusal.message)) {
            Some(permission) => self.denied(call, caller, permission),
            // These come before RBAC is asked, or without it.
            None if matches!(status, 401 | 429 | 500..) => {}
            None => self.allowed(call),
        }
    }

    fn denied(&mut self, call: &Call, caller: &ObjectRef, permission: Permission) {
        let (now, key) = (Instant::now(), (call.workload.clone(), permission.clone()));
        if self.refused.len() >= MOST && !self.refused.contains_key(&key) {
            return;
        }
        let (since, told_at) = self.refused.get(&key).map_or((now, None), |known| (known.since, known.told_at));
        let pause = ((now - since) / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        let is_due = told_at.is_none_or(|told_at| now >= told_at + pause);
        let told_at = if is_due { Some(now) } else { told_at };
        self.refused.insert(key, RefusedCall { since, told_at, verb: call.verb.clone(), path: call.path.clone() });
        if is_due {
            self.tell(Observation::Denied { workload: call.workload.clone(), caller: caller.clone(), permission });
        }
    }

    fn allowed(&mut self, call: &Call) {
        let is_it = |(workload, _): &(ObjectRef, Permission), refused: &mut RefusedCall| {
            *workload == call.workload && refused.verb == call.verb && refused.path == call.path
        };
        for ((workload, permission), _) in self.refused.extract_if(is_it).collect::<Vec<_>>() {
            self.tell(Observation::Allowed { workload, permission });
        }
    }

    fn tell(&self, saw: Observation) {
        // After the attempt, nobody listens.
        self.attempt.iter().for_each(|attempt| drop(attempt.send(saw.clone())));
    }
}
