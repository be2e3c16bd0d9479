//! What happened in a scenario, in words: the same on the terminal, in JUnit and on GitHub.

use std::cmp::Reverse;
use std::path::Path;

use super::text;
use unkind_core::results::{AttemptResult, FaultResult, Recovery, SampleAttempt, ScenarioResult, Tolerance, Verdict};
use unkind_core::span;

/// How many different failures, workloads and notes are spelled out. The results file has them all.
pub const SHOWN: usize = 5;

pub fn title(scenario: &ScenarioResult) -> String {
    text::line(&format!("{} / {}", scenario.suite, scenario.name))
}

/// What follows the verdict of a scenario that was interrupted.
pub fn unfinished(scenario: &ScenarioResult) -> &'static str {
    if scenario.unfinished { " (unfinished)" } else { "" }
}

/// The class, then the message. Some dashboards show nothing else.
pub fn message(scenario: &ScenarioResult) -> String {
    let known = if scenario.verdict == Verdict::KnownFailure { "known failure. " } else { "" };
    text::line(&match &scenario.class {
        Some(class) => format!("{class}: {known}{}", scenario.message),
        None => scenario.message.clone(),
    })
}

/// What follows the title: `load-balancer-pending    step "install", 12s`.
pub fn headline(scenario: &ScenarioResult) -> String {
    let detail = match scenario.samples().first().filter(|_| scenario.tolerance.is_none()) {
        Some(sample) => place(sample),
        None if scenario.attempts.is_empty() => String::new(),
        None if scenario.attempts.len() == 1 => span::seconds(scenario.seconds()),
        None => format!("{} attempts, {}", scenario.attempts.len(), span::seconds(scenario.seconds())),
    };
    text::line(&match &scenario.class {
        Some(class) => format!("{class}    {detail}"),
        None => detail,
    })
}

/// `step "install", 12s`
pub fn place(sample: &SampleAttempt) -> String {
    let took = span::seconds(sample.attempt.seconds);
    sample.attempt.step.as_ref().map_or(took.clone(), |step| format!("step \"{step}\", {took}"))
}

/// The indented lines under the headline; none for a pass with no faults or notes. Evidence paths start at `out`.
pub fn body(scenario: &ScenarioResult, out: &Path) -> String {
    let mut lines = AccountLines::default();
    let samples = scenario.samples();
    if samples.is_empty() || scenario.tolerance.is_some() {
        // The sample goes on to say it.
        let said = samples.first().map(|sample| format!(": {}", sample.attempt.summary().trim_end_matches('.')));
        let is_probe = scenario.tolerance.as_ref().is_some_and(|tolerance| tolerance.impact.is_some());
        lines.indented(
            &said.filter(|_| is_probe).map_or(scenario.message.clone(), |said| scenario.message.replace(&said, "")),
        );
    }
    let impact = scenario.tolerance.as_ref().and_then(|tolerance| tolerance.impact);
    if let Some(cure) =
        scenario.tolerance.as_ref().and_then(|tolerance| tolerance.cure.as_ref()).filter(|_| samples.is_empty())
    {
        lines.field("Fix:", cure);
    }
    if scenario.unfinished {
        lines.indented(&format!(
            "Unfinished: the run stopped after {}.",
            text::count(scenario.attempts.len(), "attempt")
        ));
    }
    if scenario.attempts.len() > 1 && scenario.rate().failed > 0 {
        lines.indented(&format!("{}.", scenario.rate()));
    }
    for sample in samples.iter().take(SHOWN) {
        if samples.len() > 1 || scenario.tolerance.is_some() {
            let (count, class) = (text::count(sample.count, "attempt"), sample.attempt.class());
            lines.indented(&format!("── {count}: {class}, {}", place(sample)));
        }
        lines.sample(sample, out);
    }
    if samples.len() > SHOWN {
        lines.indented(&format!("── and {}", text::count(samples.len() - SHOWN, "other failure")));
    }
    for fault in scenario.hits() {
        lines.field("Hits:", &hits(&fault));
    }
    if let Some(tolerance) = &scenario.tolerance {
        lines.search(tolerance, &scenario.attempts);
    }
    for note in notes(scenario) {
        lines.field("Note:", &note);
    }
    if impact.is_some() || !matches!(scenario.verdict, Verdict::Passed | Verdict::Skipped) {
        lines.field("Rerun:", &scenario.rerun);
    }
    lines.0.join("\n")
}

pub fn notes(scenario: &ScenarioResult) -> Vec<String> {
    let all = scenario.notes();
    let more = (all.len() > SHOWN).then(|| format!("and {} more in the results file", all.len() - SHOWN));
    all.into_iter().take(SHOWN).map(text::plain).chain(more).collect()
}

/// `busy-api-server 7 (deployment/olm/operator 5, step/install 2)`
pub fn hits(fault: &FaultResult) -> String {
    let mut workloads: Vec<_> = fault.by_workload.iter().collect();
    workloads.sort_by_key(|(_, hits)| Reverse(**hits));
    let mut parts: Vec<_> = workloads.iter().take(SHOWN).map(|(name, hits)| format!("{name} {hits}")).collect();
    if workloads.len() > SHOWN {
        parts.push(format!("and {} more", workloads.len() - SHOWN));
    }
    let by_workload = if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) };
    text::line(&format!("{} {}{by_workload}", fault.r#type, fault.hits))
}

/// How a failure that outlasts its fault is announced.
pub const NEVER: &str = "NEVER RECOVERED";

pub fn recovery(sample: &SampleAttempt) -> Option<String> {
    let attempt = sample.attempt;
    let seen = attempt.recovery.map(|recovery| {
        attempt.recovery_detail.as_deref().unwrap_or(match recovery {
            Recovery::ByItself => "healthy by itself once the fault was lifted.",
            Recovery::OnRetry => "healthy after the step was run again.",
            Recovery::Never => "still broken after the fault was lifted.",
        })
    });
    Some(text::plain(&match (attempt.recovery, sample.never) {
        (_, 0) => seen?.into(),
        (Some(Recovery::Never), _) => format!("{NEVER}: {}", seen?),
        (_, never) => format!("{NEVER} in {never} of these {} attempts.", sample.count),
    }))
}

#[derive(Default)]
struct AccountLines(Vec<String>);

impl AccountLines {
    fn indented(&mut self, words: &str) {
        self.0.extend(text::plain(words).lines().map(|line| format!("  {line}")));
    }

    fn field(&mut self, name: &str, value: &str) {
        for (index, line) in text::plain(value).lines().enumerate() {
            self.0.push(format!("  {:<10}{line}", if index == 0 { name } else { "" }));
        }
    }

    /// Each value that a search tried, and the scenario to paste.
    fn search(&mut self, tolerance: &Tolerance, attempts: &[AttemptResult]) {
        let line = |attempt: &AttemptResult| {
            let (unit, setting) = (tolerance.unit?, attempt.setting?);
            Some(format!("{:>9}  {:<12}  {}\n", unit.show(setting.value?), setting.purpose, attempt.effect_in_words()))
        };
        self.field("Tried:", &attempts.iter().filter_map(line).collect::<String>());
        if let Some(scenario) = &tolerance.scenario {
            self.0.push(format!("  Scenario:\n{}", text::plain(scenario)));
        }
    }

    fn sample(&mut self, sample: &SampleAttempt, out: &Path) {
        let attempt = sample.attempt;
        match (&attempt.diagnosis, &attempt.message) {
            (None, None) => self.indented(&attempt.summary()),
            (Some(diagnosis), Some(message)) if *message == diagnosis.summary => {}
            (_, Some(message)) => self.indented(message),
            (Some(_), None) => {}
        }
        if let Some(diagnosis) = &attempt.diagnosis {
            self.0.extend(text::plain(&diagnosis.to_string()).lines().map(String::from));
        }
        self.field("Recovery:", &recovery(sample).unwrap_or_default());
        if let Some(diagnosis) = &attempt.diagnosis {
            self.field("Fix:", &diagnosis.advice);
        }
        if let Some(evidence) = &attempt.evidence {
            self.field("Evidence:", &out.join(evidence).to_string_lossy());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use unkind_core::diagnose::Class;
    use unkind_core::results::made_up::{attempt, failure, scenario};

    #[test]
    fn a_failure_says_what_broke_and_what_to_do() {
        let failed = AttemptResult { recovery: Some(Recovery::ByItself), ..failure(Class::LoadBalancerPending) };
        let scenario = scenario("slow-lb", vec![failed]);
        assert_eq!(headline(&scenario), "load-balancer-pending    step \"install\", 12s");
        assert_eq!(
            body(&scenario, Path::new("out")),
            "  Service ledger/api had no address.
    +0.8s  Service ledger/api created
  Recovery: healthy by itself once the fault was lifted.
  Fix:      allow the address several minutes.
  Evidence: out/amd64-v1_34/ledger/slow-lb/1
  Hits:     slow-load-balancer 1 (service/ledger/api 1)
  Rerun:    unkind run ledger.yaml --scenario slow-lb --seed 7"
        );
    }

    #[test]
    fn repeats_of_one_failure_are_told_once_and_any_that_never_recovered_is_announced() {
        let stuck = AttemptResult { recovery: Some(Recovery::Never), ..failure(Class::CrashLoop) };
        let attempts = vec![failure(Class::OomKilled), failure(Class::CrashLoop), stuck, attempt(Verdict::Passed)];
        let body = body(&scenario("s", attempts), Path::new(""));
        let heads: Vec<_> = body.lines().filter(|line| line.contains("──")).collect();
        assert_eq!(
            heads,
            ["  ── 2 attempts: crash-loop, step \"install\", 12s", "  ── 1 attempt: oom-killed, step \"install\", 12s"]
        );
        assert!(body.contains("Recovery: NEVER RECOVERED in 1 of these 2 attempts."), "{body}");
        assert!(body.contains("slow-load-balancer 4 (service/ledger/api 4)"), "{body}");
    }
}
