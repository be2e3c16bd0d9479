//! How a statement is meant, whatever it is about.

use std::sync::LazyLock;

use super::page::Page;
use super::wording::{Wording, any_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    /// Only mentions things: a traced command, the name of a test, the expected value.
    Quoted,
    /// Passes on someone else's failure, and adds nothing.
    Relayed,
    /// Trouble that its program means to get past.
    Light,
    /// A program giving up.
    Fatal,
    /// An error in a program's own log. It becomes `Fatal` when little follows it, and otherwise `Plain`.
    Logged,
    /// Proof that all before it went well enough.
    Milestone,
}

/// A logged error ended its program if no more than this many statements follow it.
const LAST_FEW: usize = 25;

/// The first that matches decides.
const TONES: &[(Tone, &[&str])] = &[
    // Bats prints a failed test's output as comments.
    (Tone::Fatal, &[r"^# error( from server|:)"]),
    (
        Tone::Quoted,
        &[
            r"^(\++|\$) |^# |^(=== (?-i:[A-Z]+) +Test|--- (PASS|SKIP))|^(ok|PASS|✓|✔) |\bPASSED\b( \[ ?\d+%\])?$|^E [-+] |^(echo|printf|grep) |; (do|then) echo ",
            // A metric's labels.
            r"\bkube_\w+\{",
        ],
    ),
    (
        Tone::Relayed,
        &[
            r"process completed with exit code|^make\S* \*\*\*|^(error: )?(exit (status|code)|command terminated with)|^error: job failed: (exit|command)",
            r"^(--- )?FAIL\b:?( \S+)?( \(?[\d.]+s\)?)?$|^error: failed [a-z ]*ing charts",
            r"the process \S+ failed with exit code|script returned exit code|^error: (plugin \S+ exited|\w+ exited with code \d+\W*$)",
        ],
    ),
    // A Kubernetes event reports a state, and ends nothing.
    (Tone::Plain, &[r"^(\S+ ){0,3}(?-i:(Warning|Normal) [A-Z][a-z]+)"]),
    (
        Tone::Light,
        &[
            r"\bretrying\b|will (retry|try again)|\bignor(ed|ing)\b|\bcontinuing\b",
            r"^W\d{4} |level[=:] ?warn|^\W*warn(ing[:\]]|\b)",
        ],
    ),
    (
        Tone::Fatal,
        &[
            r"^\W*(error|fatal|panic|fail(ed|ure)?)[:!]|^error from server|^F\d{4} |level[=:] ?fatal|^FATA(L\b|\[)",
            r"^##\[error\]|^\S*(exception|error):|(install\w*|upgrade) failed|giving up|gave up|^timed out|^unable to ",
            r"^the \w+ \S+ is invalid:",
        ],
    ),
    (
        Tone::Logged,
        &[
            r"^(\S+ ){0,3}\W*(error|fatal|panic|failed|fail|failure|critical|err!)([:!\]\[]| \S)|^E\d{4} |level[=:] ?error|^\S*exception\b",
        ],
    ),
    (
        Tone::Milestone,
        &[
            r"successfully rolled out|^(?-i:STATUS): deployed|has been upgraded\. happy helming|condition met$|^set kubectl context to",
            r"(install\w*|upgrade|deployment) (succeeded|completed?( successfully)?)\W*$",
            r"all (\d+ )?(pods|tests|checks) (are )?(ready|running|passed)\W*$",
        ],
    ),
];

/// The tone of each statement of a page, of which the first `failure` lead up to the failure.
pub fn tones(page: &Page, failure: usize) -> Vec<Tone> {
    static PATTERNS: LazyLock<Vec<Wording>> =
        LazyLock::new(|| TONES.iter().map(|(_, patterns)| any_of(patterns)).collect());
    let mut tones = vec![Tone::Plain; page.statements()];
    for ((tone, _), pattern) in TONES.iter().zip(PATTERNS.iter()).rev() {
        for (index, _) in page.find(pattern) {
            tones[index] = match tone {
                Tone::Logged if index + LAST_FEW >= failure => Tone::Fatal,
                Tone::Logged => Tone::Plain,
                tone => *tone,
            };
        }
    }
    tones
}
