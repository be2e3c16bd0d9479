//! The classes that fit one object in itself: by its status, its messages, its requests and its logs.

use super::attempt::FailedAttempt;
use super::candidate::Candidate;
use super::tracked::Tracked;
use super::{api, messages, status};

impl<'a> FailedAttempt<'a> {
    /// Of a healthy object, only what its requests and its log show.
    pub fn candidates<'s>(&'s self, tracked: &'s Tracked<'a>) -> &'s [Candidate] {
        tracked.candidates.get_or_init(|| {
            let mut found: Vec<Candidate> = status::CHECKS.iter().filter_map(|check| check(self, tracked)).collect();
            found.extend(api::of_pod(self, tracked));
            if tracked.problem.is_some() {
                found.extend(messages::candidates(self.reader, tracked));
            }
            for established in tracked.established.iter().filter_map(|problem| Candidate::established(problem)) {
                // The check watched for longer than one status shows: a probe's kill looks like a crash.
                found.retain(|candidate| candidate.class.is_cause() || candidate.class == established.class);
                if found.iter().all(|candidate| candidate.class != established.class || candidate.is_only_slow()) {
                    found.push(established);
                }
            }
            for status in tracked.suspect_containers() {
                self.read_log(tracked, status, &mut found);
            }
            found
        })
    }
}
