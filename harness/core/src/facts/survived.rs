//! The errors that a script or an installer meets in its ordinary course, and goes on from.

use std::sync::LazyLock;

use super::page::Page;
use super::wording::{Wording, any_of};

/// Its program says that it does not matter, or what it does instead.
const DISMISSED: &[&str] = &[
    r"ignoring delete failure|\[debug\] [a-z.\d]+ \S+ not found$",
    r"[,;] (skipping($|\.| \{)|(creating|will create) ?(it|one|a new one)?($|\.| \{)|assuming |falling back |\w+ (is|are|will be) disabled)",
];

/// Helm deletes a hook's objects before it creates them, and reports each that was not there.
const DELETING_A_HOOK: &[&str] = &[r"starting delete for \S+ \w+"];
const NOT_THERE: &[&str] = &[r" not found$"];

/// It stops no program, but may be all that a text is about.
const REMARKS: &[&str] = &[
    r"unable to get an update from the|\bwarnings\.go:\d+\] |^warning: unknown field",
    r"FailedGetResourceMetric|\bpending-(install|upgrade|rollback)\b",
    // A pod that ended days ago.
    r"\b0/\d+ (Error|Evicted) 0 \d+d",
];

/// How a script asks whether something is there yet.
const LOOKUPS: &[&str] = &[
    r"^error from server \(NotFound\): \S+ \S+ not found|^error: no matching resources",
    r"^the connection to the server \S+ was refused|^error response from daemon: (no such image|manifest for)",
];

/// The script has gone on to change the cluster.
const WENT_ON: &[&str] = &[
    r"(^| )[\w.]+/[\w.:-]+ (created|configured)$|installing it now|(?-i:(UPGRADE|INSTALLATION) FAILED)",
    r"^(\++|\$|%|❯) (kubectl (\S+ )*(apply|create) |helm (\S+ )*(install|upgrade) )",
];

/// For each statement, whether an error in it is beside the point of a log that failed at `ending`.
pub fn survived(page: &Page, ending: Option<usize>) -> Vec<bool> {
    static PATTERNS: LazyLock<[Wording; 6]> =
        LazyLock::new(|| [DISMISSED, DELETING_A_HOOK, NOT_THERE, REMARKS, LOOKUPS, WENT_ON].map(any_of));
    let [dismissed, deleting, not_there, remarks, lookups, went_on] =
        PATTERNS.each_ref().map(|pattern| page.marks(pattern));
    let went_on = went_on.iter().rposition(|marked| *marked);
    let is_survived = |index: usize| {
        let is_before = |later: Option<usize>| later.is_some_and(|later| index < later);
        (dismissed[index] && ending != Some(index))
            || (not_there[index] && deleting[index.saturating_sub(1)..=index].contains(&true))
            || (remarks[index] && ending.is_some_and(|ending| ending != index))
            || (lookups[index] && is_before(ending) && is_before(went_on))
    };
    (0..page.statements()).map(is_survived).collect()
}
