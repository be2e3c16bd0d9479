//! From attempts to a scenario's verdict, and from verdicts to an exit code.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{AttemptResult, Exit, Rate, ResultClass, Results, ScenarioResult, Verdict};
use crate::class::Class;

impl Verdict {
    /// A sign that tells verdicts apart without colour.
    pub fn mark(self) -> char {
        match self {
            Self::Passed => '✓',
            Self::Failed => '✕',
            Self::Flaky => '≈',
            Self::Error => '!',
            Self::KnownFailure => '◆',
            Self::Inconclusive => '?',
            Self::Skipped => '–',
        }
    }

    pub fn exit(self) -> Exit {
        match self {
            Self::Failed | Self::Flaky => Exit::Failed,
            Self::Error | Self::Inconclusive => Exit::NoVerdict,
            Self::Passed | Self::KnownFailure | Self::Skipped => Exit::Ok,
        }
    }
}

impl Results {
    pub fn exit(&self) -> Exit {
        Exit::worst(self.scenarios.iter().map(|scenario| scenario.verdict.exit()))
    }
}

impl AttemptResult {
    /// The class, or the one that an attempt of this verdict has when nothing more is known.
    pub fn class(&self) -> &ResultClass {
        self.class.as_ref().unwrap_or(match self.verdict {
            Verdict::Error => &ResultClass::Harness,
            Verdict::Inconclusive => &ResultClass::FaultNotHit,
            _ => &ResultClass::Cause(Class::Unknown),
        })
    }

    /// One line on what went wrong.
    pub fn summary(&self) -> String {
        let said = self.diagnosis.as_ref().map(|diagnosis| &diagnosis.summary).or(self.message.as_ref());
        match (said.and_then(|text| text.lines().find(|line| !line.trim().is_empty())), self.verdict, &self.step) {
            (Some(line), ..) => line.into(),
            (None, Verdict::Inconclusive, _) => "A fault never hit.".into(),
            (None, _, Some(step)) => format!("The attempt ended at step \"{step}\"."),
            (None, _, None) => "No reason was recorded.".into(),
        }
    }
}

impl ScenarioResult {
    /// Sets `verdict`, `class` and `message` from the attempts.
    ///
    /// `whole` is false for one shard of several: the known failure may have happened in another.
    /// With no attempts the scenario is skipped, and `message` stays as the reason.
    pub fn settle(&mut self, whole: bool) {
        (self.verdict, self.class, self.message) = self.judge(whole);
    }

    fn judge(&self, whole: bool) -> (Verdict, Option<ResultClass>, String) {
        if self.attempts.is_empty() {
            return (Verdict::Skipped, None, self.message.clone());
        }
        let ended = |verdict| self.attempts.iter().filter(move |attempt| attempt.verdict == verdict);
        let like = |verdict, attempt: &AttemptResult| (verdict, Some(attempt.class().clone()), attempt.summary());

        if let Some(attempt) = commonest(ended(Verdict::Failed).filter(|attempt| !self.expects(attempt))) {
            if ended(Verdict::Passed).next().is_none() {
                return like(Verdict::Failed, attempt);
            }
            let message = format!("{}. {}", self.rate(), attempt.summary());
            return (Verdict::Flaky, Some(attempt.class().clone()), message);
        }
        if let Some(attempt) = commonest(ended(Verdict::Error)) {
            return like(Verdict::Error, attempt);
        }
        if let Some(attempt) = ended(Verdict::Failed).next() {
            return like(Verdict::KnownFailure, attempt);
        }
        match (ended(Verdict::Inconclusive).next(), &self.known_failure) {
            (Some(attempt), _) if self.skip_if_not_hit => (Verdict::Skipped, None, attempt.summary()),
            (Some(attempt), _) => (Verdict::Inconclusive, Some(ResultClass::FaultNotHit), attempt.summary()),
            (None, Some(class)) if whole && !self.unfinished => (
                Verdict::Failed,
                Some(ResultClass::UnexpectedPass),
                format!("Every attempt passed. If the bug is fixed, remove `known_failure: {class}`."),
            ),
            (None, _) => (Verdict::Passed, None, String::new()),
        }
    }

    /// Whether the attempt failed as `known_failure` says it would.
    pub fn expects(&self, attempt: &AttemptResult) -> bool {
        attempt.verdict == Verdict::Failed && self.known_failure.as_ref() == Some(attempt.class())
    }

    /// Errors and inconclusive attempts say nothing about the software, so they are in neither count.
    pub fn rate(&self) -> Rate {
        if self.tolerance.is_some() {
            return Rate::default();
        }
        let count = |verdict| self.attempts.iter().filter(|attempt| attempt.verdict == verdict).count() as u64;
        let failed = count(Verdict::Failed);
        Rate { failed, of: failed + count(Verdict::Passed) }
    }

    /// The time of all attempts together.
    pub fn seconds(&self) -> f64 {
        self.attempts.iter().map(|attempt| attempt.seconds).sum()
    }
}

/// The first attempt of the commonest class; of classes that tie, the one that came first.
fn commonest<'a>(attempts: impl Iterator<Item = &'a AttemptResult>) -> Option<&'a AttemptResult> {
    let mut classes = HashMap::new();
    for (position, attempt) in attempts.enumerate() {
        classes.entry(attempt.class()).or_insert((0, position, attempt)).0 += 1;
    }
    classes.into_values().max_by_key(|&(count, position, _)| (count, Reverse(position))).map(|(.., attempt)| attempt)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::Class::{CrashLoop, OomKilled};
    use crate::results::made_up::{attempt, failure, results, scenario};

    /// One letter an attempt: Passed, Crash loop, Out of memory, Error, Inconclusive.
    fn of(letters: &str) -> ScenarioResult {
        let attempts = letters.chars().map(|letter| match letter {
            'C' => failure(CrashLoop),
            'O' => failure(OomKilled),
            'E' => attempt(Verdict::Error),
            'I' => attempt(Verdict::Inconclusive),
            _ => attempt(Verdict::Passed),
        });
        scenario("s", attempts.collect())
    }

    #[test]
    fn the_verdict_is_the_first_row_that_fits() {
        for (letters, known, verdict, class) in [
            ("", Some(CrashLoop), Verdict::Skipped, None),
            ("PCEI", None, Verdict::Flaky, Some("crash-loop")),
            ("CEI", None, Verdict::Failed, Some("crash-loop")),
            ("COO", None, Verdict::Failed, Some("oom-killed")),
            ("OC", None, Verdict::Failed, Some("oom-killed")),
            ("CCO", Some(CrashLoop), Verdict::Failed, Some("oom-killed")),
            ("CCOP", Some(CrashLoop), Verdict::Flaky, Some("oom-killed")),
            ("CEP", Some(CrashLoop), Verdict::Error, Some("harness")),
            ("CIP", Some(CrashLoop), Verdict::KnownFailure, Some("crash-loop")),
            ("IP", Some(CrashLoop), Verdict::Inconclusive, Some("fault-not-hit")),
            ("PP", Some(CrashLoop), Verdict::Failed, Some("unexpected-pass")),
            ("PP", None, Verdict::Passed, None),
        ] {
            let mut scenario = ScenarioResult { known_failure: known.map(Into::into), ..of(letters) };
            scenario.settle(true);
            assert_eq!(
                (scenario.verdict, scenario.class.as_ref().map(ResultClass::as_str)),
                (verdict, class),
                "{letters} {known:?}"
            );
        }
    }

    #[test]
    fn a_known_failure_excuses_its_own_class_and_no_other() {
        for (known, now, expected) in [
            (Class::SecurityContext, Class::SecurityContext, true),
            (Class::RolloutStalled, Class::SecurityContext, false),
            (Class::ConfigMissing, Class::NamespaceMissing, false),
            (Class::Unknown, Class::InvalidManifest, false),
        ] {
            let scenario = ScenarioResult { known_failure: Some(known.into()), ..of("") };
            assert_eq!(scenario.expects(&failure(now)), expected, "{known} {now}");
        }
    }

    #[test]
    fn one_shard_never_says_unexpected_pass() {
        let mut scenario = ScenarioResult { known_failure: Some(CrashLoop.into()), ..of("PP") };
        scenario.settle(false);
        assert_eq!(scenario.verdict, Verdict::Passed);
    }

    #[test]
    fn an_unfinished_scenario_never_says_unexpected_pass() {
        let mut scenario = ScenarioResult { known_failure: Some(CrashLoop.into()), unfinished: true, ..of("PP") };
        scenario.settle(true);
        assert_eq!(scenario.verdict, Verdict::Passed);
    }

    #[test]
    fn a_skipped_scenario_keeps_its_reason() {
        let mut scenario = ScenarioResult { message: "the baseline failed".into(), ..of("") };
        scenario.settle(true);
        assert_eq!(scenario.message, "the baseline failed");
    }

    #[test]
    fn if_not_hit_skip_hides_only_an_inconclusive_verdict() {
        for (letters, verdict) in [("I", Verdict::Skipped), ("IC", Verdict::Failed), ("P", Verdict::Passed)] {
            let mut scenario = ScenarioResult { skip_if_not_hit: true, ..of(letters) };
            scenario.settle(true);
            assert_eq!(scenario.verdict, verdict, "{letters}");
        }
    }

    #[test]
    fn a_flake_gives_its_rate_among_attempts_that_passed_or_failed() {
        let message = of("CPPPEI").message;
        assert!(message.starts_with("1 of 4 attempts failed (25%, 95% interval 4.6% to 70%). "), "{message}");
    }

    #[test]
    fn a_failure_wins_over_a_missing_verdict() {
        for (scenarios, exit) in [
            (&["P", ""][..], Exit::Ok),
            (&["I", "P"], Exit::NoVerdict),
            (&["E", "CP", "E"], Exit::Failed),
            (&[], Exit::Ok),
        ] {
            assert_eq!(results("amd64", scenarios.iter().map(|letters| of(letters)).collect()).exit(), exit);
        }
    }
}
