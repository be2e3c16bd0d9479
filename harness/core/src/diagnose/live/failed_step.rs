//! The candidates that are tied to a step that failed.

use std::sync::LazyLock;

use super::attempt::FailedAttempt;
use super::candidate::{Candidate, Tied, deepest};
use super::dependencies::{Suspect, names};
use super::tracked::Tracked;
use super::{api, requests, status};
use crate::class::Depth;
use crate::diagnose::Class;
use crate::evidence::{ApiClient, Caller, StepEnd, StepRecord};
use crate::facts::{LoggedError, Reading, RootError, Support, Wording, any_of};

/// A step that failed, with what it printed and what it asked for.
pub struct FailedStep<'a> {
    attempt: &'a FailedAttempt<'a>,
    suspects: &'a [Suspect<'a>],
    step: &'a StepRecord,
    output: &'a Reading,
    client: Option<&'a ApiClient>,
    timed_out: bool,
}

impl<'a> FailedStep<'a> {
    pub fn new(attempt: &'a FailedAttempt<'a>, suspects: &'a [Suspect<'a>], step: &'a StepRecord) -> Self {
        let client = attempt.client(&Caller::Step(step.name.clone()));
        Self { attempt, suspects, step, output: &attempt.output, client, timed_out: step.end == StepEnd::TimedOut }
    }

    /// Tries each source in turn, from the most direct.
    pub fn tied(&self) -> Tied {
        if self.output.deciding.is_some() && self.output.class() == Class::Unknown && !self.timed_out {
            return Tied::default();
        }
        let mut found = self.by_its_own_account();
        let broke_off = !found.is_empty() && self.error().is_some_and(|error| self.is_last_word(error));
        if found.is_empty() {
            found = self.by_what_it_waited_for();
        }
        if found.iter().all(Candidate::is_only_slow) {
            found.extend(self.by_its_requests(found.is_empty()));
        }
        if found.is_empty() && (self.waited() || self.client.is_some_and(requests::ends_polling)) {
            found = self.attempt.idle_controllers();
        }
        if found.is_empty() {
            found.extend(self.error().into_iter().flat_map(|error| self.reported(error)));
        }
        // A step that an error cut short may have told of its waiting before, without the wait running out.
        let gave_up = |error: &LoggedError| error.fact.class == Class::RolloutStalled && (error.fatal || !broke_off);
        // Helm watches a hook until it ends, and one that failed ended the wait.
        let saw_it_fail = self.output.errors().any(|error| error.fact.root == RootError::EndedInFailure);
        let stopped_looking = self.looped() && !broke_off && !saw_it_fail;
        let ran_out = self.timed_out || self.output.errors().any(gave_up) || stopped_looking;
        Tied {
            gave_up: ran_out || deepest(&found).is_some_and(|candidate| candidate.waited.is_some()),
            candidates: found,
        }
    }

    fn name(&self) -> String {
        format!("Step \"{}\"", self.step.name)
    }

    fn candidates_of(&self, test: impl Fn(&Suspect) -> bool) -> Vec<Candidate> {
        self.suspects.iter().filter(|suspect| test(suspect)).flat_map(|suspect| suspect.candidates.clone()).collect()
    }

    /// Clients word an API failure loosely, so the request that the proxy saw fail tells it better.
    fn reported(&self, error: &LoggedError) -> Vec<Candidate> {
        let request = self.client.and_then(|client| api::never_got_past(client, self.step.ended_at));
        match request.filter(|_| error.fact.class == Class::ApiServerUnavailable) {
            Some(request) => vec![request.candidate(self.attempt, &self.name())],
            None => self.attempt.reported(error, &self.name()),
        }
    }

    /// What decides its output, unless that is an API error that it got past.
    fn error(&self) -> Option<&LoggedError> {
        self.output.deciding.as_ref().filter(|error| {
            let recovered = self.client.is_some_and(|client| api::never_got_past(client, self.step.ended_at).is_none());
            let got_past = error.fact.class == Class::ApiServerUnavailable
                && recovered
                && (!self.is_last_word(error) || error.trailing > 0);
            error.fact.class != Class::Unknown && !got_past
        })
    }

    fn is_last_word(&self, error: &LoggedError) -> bool {
        !self.timed_out && self.output.ending.as_ref().is_some_and(|ending| ending.line == error.line)
    }

    fn waited(&self) -> bool {
        let is_wait = |class: Class| !class.is_cause() || class == Class::LoadBalancerPending;
        self.timed_out || self.output.errors().any(|error| is_wait(error.fact.class))
    }

    fn could_not_connect(&self) -> bool {
        self.output.ending.as_ref().is_some_and(|ending| ending.could_not_connect)
    }

    fn polls(&self, tracked: &Tracked) -> usize {
        self.client.map_or(0, |client| requests::polls(client, tracked))
    }

    /// Whether it kept asking after something unhealthy, as a script's own wait does.
    fn looped(&self) -> bool {
        self.suspects.iter().any(|suspect| self.polls(suspect.tracked) > 1)
    }

    /// The step gives a cause. An object that shows the same one is the better witness.
    fn by_its_own_account(&self) -> Vec<Candidate> {
        let is_direct = |error: &&LoggedError| {
            let is_firm = error.fact.class.is_cause() && error.fact.support != Support::Hint;
            is_firm && (!self.waited() || self.is_last_word(error))
        };
        let Some(error) = self.error().filter(is_direct) else { return Vec::new() };
        let showing = |test: &dyn Fn(&Candidate) -> bool| {
            self.candidates_of(|suspect| deepest(&suspect.candidates).is_some_and(test))
        };
        let witnesses = match error.fact.class {
            Class::ApiServerUnavailable | Class::WebhookUnavailable | Class::RbacDenied | Class::CrdMissing => {
                Vec::new()
            }
            // A pod's log that the step printed; only the pod knows whose network it is on.
            Class::HostPortConflict if error.fact.root == RootError::PortInUse => {
                showing(&|candidate| [Class::HostPortConflict, Class::CrashLoop].contains(&candidate.class))
            }
            // It kept asking for what a pod should have made.
            _ if matches!(error.fact.root, RootError::ConfigNotFound | RootError::ObjectNotFound)
                && self.client.is_some_and(requests::ends_polling) =>
            {
                let idle = self.attempt.idle_controllers();
                if idle.is_empty() {
                    showing(&|candidate| candidate.waited.is_none() && candidate.class.is_cause())
                } else {
                    idle
                }
            }
            Class::StuckTerminating => {
                let named = self.attempt.objects.iter().filter(|tracked| names(&self.step.output, tracked));
                let held = named.filter_map(|tracked| status::held_by_an_api(self.attempt, tracked));
                held.chain(showing(&|candidate| candidate.class == Class::StuckTerminating)).collect()
            }
            // What is broken would not have come however long the step had waited.
            class if class.depth() == Depth::Effect => showing(&|candidate| candidate.waited.is_none()),
            class => showing(&|candidate| candidate.class == class),
        };
        if witnesses.is_empty() { self.reported(error) } else { witnesses }
    }

    /// What its last words name, or else what it was polling, or else anything that it may have been waiting for.
    fn by_what_it_waited_for(&self) -> Vec<Candidate> {
        let last_words = last_words(self.step);
        let tied = |test: &dyn Fn(&Tracked) -> bool| {
            let mut found = self.candidates_of(|suspect| self.attempt.lineage(suspect.tracked).any(test));
            let objects = || self.attempt.objects.iter().filter(|tracked| test(tracked));
            // A custom resource that nobody has touched has no status to be unhealthy by.
            let untouched =
                objects().filter(|tracked| tracked.is_custom() && tracked.object["status"].is_null() && !tracked.gone);
            found.extend(self.attempt.along_dependencies(untouched.collect(), 0));
            found.extend(objects().filter_map(|tracked| status::still_terminating(self.attempt, tracked)));
            found
        };
        let mut found = tied(&|tracked| names(&last_words, tracked));
        if found.is_empty() {
            found = tied(&|tracked| self.polls(tracked) > 0);
        }
        if found.is_empty() && (self.waited() || self.could_not_connect()) {
            found = self.candidates_of(|_| true);
        }
        if !self.waited() && !self.looped() {
            found.retain(|candidate| !candidate.is_only_slow());
        }
        found
    }

    /// A failed request explains a wait only when there was nothing else to wait for.
    fn by_its_requests(&self, nothing_else: bool) -> Option<Candidate> {
        let (client, end) = (self.client?, self.step.ended_at);
        let failed = if self.waited() { api::last_failed(client, end) } else { api::never_got_past(client, end) };
        let failed = failed.map(|request| request.candidate(self.attempt, &self.name()));
        let failed = failed.or_else(|| api::last_refused(self.attempt, client, end, &self.name()));
        failed.filter(|candidate| nothing_else || candidate.class == Class::EvictionBlocked).or_else(|| {
            let slow = api::mostly_waiting(client, self.step.started_at, end);
            Some(slow.filter(|_| self.waited() || self.could_not_connect())?.candidate(self.attempt, &self.name()))
        })
    }
}

/// The end of a step's output, since its last report of success.
fn last_words(step: &StepRecord) -> String {
    static SUCCESS: LazyLock<Wording> = LazyLock::new(|| {
        any_of(&[r" (created|configured|unchanged|applied|patched|updated|condition met)\s*$|successfully"])
    });
    let lines = step.output.lines().rev().take(10).take_while(|line| !SUCCESS.is_match(line.as_bytes()));
    lines.collect::<Vec<_>>().join("\n")
}
