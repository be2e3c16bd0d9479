//! The warnings that any pod may get as it starts, where the rest of a log shows that one was not the trouble.

use std::sync::LazyLock;

use super::fact::FailedOperation::{ProbeReadiness, ProvideVolume, Schedule, SetUpPodNetwork};
use super::fact::RootError;
use super::names::Name;
use super::placed::Placed;
use super::statement::Statement;
use super::wording::{Wording, any_of};
use crate::class::Class;

/// How a log ends.
#[derive(Clone, Copy)]
pub struct LastWords {
    pub index: usize,
    /// They give a reason, and it is none that the tables know.
    pub are_its_own: bool,
}

/// Whether it was given once, and something later went wrong that it does not explain.
pub fn has_passed(warning: &Placed, errors: &[Placed], all: &[Statement], last_words: Option<LastWords>) -> bool {
    static REPEATED: LazyLock<Wording> = LazyLock::new(|| any_of(&[r"\(x\d+ over "]));
    let text = &all[warning.index].text;
    let is_of_starting =
        matches!(warning.fact.operation, Some(Schedule | ProvideVolume | SetUpPodNetwork | ProbeReadiness));
    let repeats = |other: &Placed| other.index != warning.index && other.fact == warning.fact;
    if !is_of_starting || warning.fatal || REPEATED.is_match(text.as_bytes()) || errors.iter().any(repeats) {
        return false;
    }
    let shows_that_it_ran = |later: &Placed| {
        later.index > warning.index
            && [Class::CrashLoop, Class::ProbeFailing].contains(&later.fact.class)
            && later.fact.class != warning.fact.class
            && Name::Pod.within(&all[later.index].text) == Name::Pod.within(text)
    };
    let ended_otherwise = |last_words: LastWords| {
        // Every new node has this taint for a moment.
        let is_routine = warning.fact.root == RootError::NodeNotReady;
        warning.index < last_words.index && (is_routine || is_no_wait(last_words, errors, all))
    };
    errors.iter().any(shows_that_it_ran) || last_words.is_some_and(ended_otherwise)
}

/// Whether the last words tell of something other than a pod that never started.
fn is_no_wait(last_words: LastWords, errors: &[Placed], all: &[Statement]) -> bool {
    static OF_A_WAIT: LazyLock<Wording> =
        LazyLock::new(|| any_of(&[r"\b(pending|running|ready|deploy\w*)\b|deadline"]));
    let has_class = errors.iter().any(|one| one.index == last_words.index && one.fact.class != Class::RolloutStalled);
    (last_words.are_its_own || has_class) && !OF_A_WAIT.is_match(all[last_words.index].text.as_bytes())
}
