//! Verdicts, decided again from the journals of attempts on real clusters.
//!
//! `tests/record-journals` records them, from the folder of `tests/suites` that each module is named after.

mod attempts;
mod end_state;
mod health;
mod installs;
mod operator;
mod upgrades;

use std::fs::File;

use flate2::read::GzDecoder;
use unkind_core::attempt::replay;
use unkind_core::journal::Journal;
use unkind_core::results::AttemptResult;

/// `name` is `SUITE.SCENARIO`.
fn journal(name: &str) -> Journal {
    let file = File::open(format!("{}/tests/journals/{name}.json.gz", env!("CARGO_MANIFEST_DIR"))).expect(name);
    serde_json::from_str(&std::io::read_to_string(GzDecoder::new(file)).unwrap()).expect(name)
}

/// Asserts `"passed"`, or a verdict and its class such as `"failed crash-loop"`.
#[track_caller]
fn assert_replays(journal: &Journal, expected: &str) -> AttemptResult {
    let result = replay(journal).expect("the journal ends before the attempt does").result;
    let class = result.class.as_ref().map(|class| format!(" {class}")).unwrap_or_default();
    assert_eq!(format!("{}{class}", result.verdict), expected, "{result:#?}");
    result
}

#[track_caller]
fn assert_verdict(name: &str, expected: &str) -> AttemptResult {
    assert_replays(&journal(name), expected)
}
