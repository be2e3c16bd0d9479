//! What the words that operators put in a status say: `ReconcileError`, `HEALTH_OK`, `Waiting for pods`.

use heck::ToSnakeCase;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConditionTone {
    Failure,
    Unfinished,
    /// Switched off, or held for a person.
    Resting,
    Success,
    Neutral,
}

const FAILURE: &str = "aborted backoff blocked broken canceled cancelled cannot conflict conflicted crash crashed critical \
    degraded denied disconnected err error errored errors exceeded expired fail failed failing failure failures fatal \
    forbidden insufficient invalid lost misconfigured missing offline red refused rejected stalled stuck timedout \
    timeout unable unauthorized unavailable unhealthy unreachable unschedulable unsupported";
const UNFINISHED: &str = "incomplete init partial progress queued unknown unready unsynced warning";
const RESTING: &str = "disabled halted hibernated idle paused skipped stopped suspended";
const SUCCESS: &str = "accepted active admitted applied available bound complete completed configured connected \
    created deployed done established finished found green health healthy initialized installed ok online \
    programmed provisioned ready reconciled registered released resolved running succeeded success successful \
    successfully sync synced synchronized valid validated";
/// Any other word in -ing tells of work that is under way.
const STEADY: &str = "alerting binding existing following forwarding leading listening logging mapping monitoring \
    networking nothing operating polling replicating routing serving setting standing streaming string tracing \
    watching working";

fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

fn of_word(word: &str) -> ConditionTone {
    let lists = [
        (FAILURE, ConditionTone::Failure),
        (UNFINISHED, ConditionTone::Unfinished),
        (RESTING, ConditionTone::Resting),
        (SUCCESS, ConditionTone::Success),
    ];
    match lists.into_iter().find(|(list, _)| is_in(list, word)) {
        Some((_, tone)) => tone,
        None if word.ends_with("ing") && !is_in(STEADY, word) => ConditionTone::Unfinished,
        None => ConditionTone::Neutral,
    }
}

/// The tone of a phrase is that of its gravest word. `No` and `Not` turn it round.
pub fn tone(phrase: &str) -> ConditionTone {
    let phrase = phrase.to_snake_case().replace("up_to_date", "synced").replace("timed_out", "timeout");
    let words: Vec<&str> = phrase.split('_').collect();
    let negated = words.iter().any(|word| is_in("no non not out without", word));
    let has = |tone| words.iter().any(|word| of_word(word) == tone);
    let ends_well = words.last().is_some_and(|word| of_word(word) == ConditionTone::Success);
    if has(ConditionTone::Failure) {
        if negated && !ends_well { ConditionTone::Success } else { ConditionTone::Failure }
    } else if has(ConditionTone::Resting)
        || (negated && words.iter().any(|word| is_in("enabled needed required", word)))
    {
        ConditionTone::Resting
    } else if negated {
        // `NotAllowed` is short of something, where `NoChanges` is not.
        let denies = has(ConditionTone::Success) || words.iter().any(|word| is_in("non not", word));
        if denies && !has(ConditionTone::Unfinished) { ConditionTone::Unfinished } else { ConditionTone::Neutral }
    } else if ends_well && !words.iter().any(|word| is_in("for pending waiting", word)) {
        // `ProvisioningSucceeded`
        ConditionTone::Success
    } else if has(ConditionTone::Unfinished) {
        ConditionTone::Unfinished
    } else if has(ConditionTone::Success) {
        ConditionTone::Success
    } else {
        ConditionTone::Neutral
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_has_the_tone_of_its_gravest_word_in_any_spelling() {
        let phrases = [
            (ConditionTone::Failure, "ReconcileError,HEALTH_ERR,create-failed,RunningDegraded,TimedOut"),
            (
                ConditionTone::Unfinished,
                "Pending,NotReady,NotAllowed,OutOfSync,In-progress,Waiting for pods to be ready,Setting up init",
            ),
            (ConditionTone::Resting, "Paused,BackupDisabled,NotRequired"),
            (
                ConditionTone::Success,
                "Running,NoErrors,ProvisioningSucceeded,ResourcesUpToDate,Cluster in healthy state",
            ),
            (ConditionTone::Neutral, "Serving,Exists,NotPending,NoChanges,"),
        ];
        for (expected, phrases) in phrases {
            for phrase in phrases.split(',') {
                assert_eq!(tone(phrase), expected, "{phrase}");
            }
        }
    }
}
