//! How much of one fault an install survives.

use super::attempt::{NextAttempt, head};
use super::axis::{Axis, Vary};
use super::bracket::{Bracket, BracketSample, MOST_ATTEMPTS};
use crate::results::{
    AttemptResult, BisectOutcome, BisectResult, Effect, Purpose, Requirement, ResultClass, Results, Search, SearchBody,
    SearchHead, Verdict,
};
use crate::suite::{Scenario, Suite, hint};

pub struct Bisection {
    pub suite: Suite,
    scenario: Scenario,
    axis: Axis,
    bracket: Bracket,
    baseline: Option<AttemptResult>,
    attempts: Vec<AttemptResult>,
    /// How many attempts have been asked for, the baseline among them, and those that are under way.
    asked: u32,
    underway: Vec<(f64, Purpose)>,
}

impl Bisection {
    pub fn new(
        suite: Suite,
        name: &str,
        vary: &Vary,
        resolution: Option<&str>,
        require: Option<&str>,
    ) -> Result<Self, String> {
        let names: Vec<_> = suite.scenarios.iter().map(|scenario| scenario.name.as_str()).collect();
        let scenario = suite.scenarios.iter().find(|scenario| scenario.name == name);
        let scenario = scenario.ok_or_else(|| format!("no scenario is named {name:?}; {}", hint(name, &names)))?;
        let axis = Axis::find(vary, &scenario.faults)?;

        let unit = vary.key.unit();
        let read = |flag, text: Option<&str>| {
            text.map(|text| unit.parse(text).map_err(|why| format!("{flag}: {why}"))).transpose()
        };
        let (resolution, required) = (read("--resolution", resolution)?, read("--require", require)?);
        if resolution == Some(0.0) {
            return Err("--resolution must be more than zero".into());
        }
        if required.is_some_and(|value| !(vary.low..=vary.high).contains(&value)) {
            let (low, high) = (unit.show(vary.low), unit.show(vary.high));
            return Err(format!("--require lies outside {low}..{high}: widen the range of --vary"));
        }
        let bracket = Bracket { resolution, required, looks_aside: true, ..Bracket::new(unit, vary.low, vary.high) };
        let (scenario, (baseline, attempts, asked, underway)) = (scenario.clone(), Default::default());
        Ok(Self { scenario, suite, axis, bracket, baseline, attempts, asked, underway })
    }

    /// Whether all other attempts still wait for the baseline.
    pub fn is_at_baseline(&self) -> bool {
        self.baseline.is_none()
    }

    /// `None` when nothing can start until an attempt under way has ended.
    pub fn next_attempt(&mut self) -> Option<NextAttempt> {
        let Some(baseline) = &self.baseline else {
            return (std::mem::replace(&mut self.asked, 1) == 0).then(|| NextAttempt::baseline(&self.suite));
        };
        // Any attempt is evidence, so a wrong guess at how those under way will end costs only their time.
        let mut guessed = self.bracket.clone();
        for &(value, purpose) in &self.underway {
            let before = guessed.samples.iter().rfind(|sample| sample.value == value).map(|sample| sample.effect);
            let effect = before.unwrap_or(if value == guessed.harsh { Effect::Broke } else { Effect::Survived });
            guessed.samples.push(BracketSample { value, purpose, effect, hint: None, fell_short: false });
        }
        let (value, purpose) = guessed.next().filter(|_| baseline.verdict == Verdict::Passed)?;
        self.underway.push((value, purpose));
        self.asked += 1;
        Some(NextAttempt::new(&self.suite, &self.scenario, Some((self.axis, value)), purpose, self.asked - 1))
    }

    pub fn record(&mut self, asked: &NextAttempt, mut result: AttemptResult) {
        let Some((_, value)) = asked.varied else {
            self.baseline = Some(result);
            return;
        };
        if let Some(place) = self.underway.iter().position(|its| *its == (value, asked.purpose)) {
            self.underway.remove(place);
        }
        self.bracket.samples.extend(asked.sample(&result));
        if self.broken().any(|earlier| earlier.class == result.class) {
            result.timeline = Vec::new();
        }
        self.attempts.push(result);
    }

    /// What has been found so far, in the session whose results are `run`.
    pub fn result(&self, run: &Results) -> Search {
        let bracket = &self.bracket;
        let failed_baseline = self.baseline.as_ref().filter(|baseline| baseline.verdict != Verdict::Passed);
        let (class, summary) = match failed_baseline {
            Some(failed) => (failed.class.clone(), "the baseline did not pass, so there is nothing to search".into()),
            None => (self.commonest_class(), summary(bracket)),
        };
        let body = BisectResult {
            scenario: self.scenario.name.clone(),
            fault: self.scenario.faults[self.axis.fault].kind.name().into(),
            key: self.axis.key,
            unit: bracket.unit,
            outcome: bracket.outcome(),
            survives: bracket.survives(),
            breaks: bracket.breaks(),
            class,
            confirmed: bracket.is_confirmed(),
            require: bracket.required.map(|value| Requirement { value, met: bracket.meets(value) }),
            attempts: self.attempts.clone(),
        };
        let head = SearchHead { line: self.scenario.line, ..head(run, &self.suite, self.baseline.as_ref(), summary) };
        Search { head, body: SearchBody::Bisect(body) }
    }

    fn broken(&self) -> impl DoubleEndedIterator<Item = &AttemptResult> {
        self.attempts.iter().filter(|attempt| attempt.effect() == Some(Effect::Broke))
    }

    /// A cause outranks a symptom: near the edge, it can clear in the moment that the installer takes to exit.
    fn commonest_class(&self) -> Option<ResultClass> {
        let commonest = self.broken().rev().max_by_key(|one| {
            let is_cause = one.diagnosis.as_ref().is_some_and(|diagnosis| diagnosis.class.is_cause());
            (is_cause, self.broken().filter(|other| other.class == one.class).count())
        });
        commonest?.class.clone()
    }
}

fn summary(bracket: &Bracket) -> String {
    const FELL_SHORT: &str = "the install did not stay to meet any more of the fault";
    let show = |value: Option<f64>| bracket.unit.show(value.unwrap_or_default());
    let (survives, breaks) = (bracket.survives(), bracket.breaks());
    let ends = [
        survives.map(|_| format!("survives {}", show(survives))),
        breaks.map(|_| format!("breaks at {}", show(breaks))),
    ];
    let ends = ends.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let unconfirmed = if bracket.is_confirmed() { "" } else { " (not confirmed)" };
    match bracket.outcome() {
        BisectOutcome::Found => format!("{ends}{unconfirmed}"),
        BisectOutcome::NothingBreaks if bracket.fell_short() => format!("{ends}, and {FELL_SHORT}"),
        BisectOutcome::NothingBreaks => format!("nothing in the range breaks it: {ends}{unconfirmed}"),
        BisectOutcome::EverythingBreaks => format!("everything in the range breaks it: {ends}{unconfirmed}"),
        BisectOutcome::Noisy => {
            format!("noisy: it both passed and failed at {}; at worst it {ends}", show(bracket.wavering()))
        }
        BisectOutcome::NotMonotonic => {
            format!("not monotonic: {ends}, yet survives {}", show(bracket.survived_beyond()))
        }
        BisectOutcome::Inconclusive => {
            let why = match bracket.samples.last().map(|sample| sample.effect) {
                _ if bracket.next().is_some() => "the search was interrupted".into(),
                _ if bracket.fell_short() => FELL_SHORT.into(),
                _ if bracket.samples.len() >= MOST_ATTEMPTS => {
                    format!("a search makes at most {MOST_ATTEMPTS} attempts")
                }
                Some(Effect::Error) => "two attempts in a row ended in an error".into(),
                _ if ends.is_empty() => "the fault never hit".into(),
                _ => "the fault did not hit at the values just short of that".to_owned(),
            };
            if ends.is_empty() { format!("inconclusive: {why}") } else { format!("inconclusive: {ends}, but {why}") }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::class::Class;
    use crate::results::{Exit, made_up};

    /// A whole search, against an install that is a function of its faults.
    fn bisect(fault: &str, vary: &str, require: Option<&str>, install: impl Fn(&Scenario) -> AttemptResult) -> Results {
        let scenarios = format!("[{{name: s, faults: [{fault}]}}]");
        let text = format!("{{version: 1, name: app, steps: [{{name: i, run: x}}], scenarios: {scenarios}}}");
        let suite = crate::suite::parse(&text, "s.yaml".as_ref(), &Default::default()).unwrap().remove(0);
        let mut bisection = Bisection::new(suite, "s", &vary.parse().unwrap(), None, require).unwrap();
        while let Some(next) = bisection.next_attempt() {
            let result = if next.is_baseline() { made_up::attempt(Verdict::Passed) } else { install(&next.scenario) };
            bisection.record(&next, AttemptResult { setting: next.setting(&result), ..result });
        }
        bisection.result(&made_up::results("amd64", Vec::new())).into_results()
    }

    fn passed_in(seconds: f64, lasted: Option<f64>) -> AttemptResult {
        let mut passed = AttemptResult { seconds, ..made_up::attempt(Verdict::Passed) };
        passed.faults[0].lasted = lasted;
        passed
    }

    #[test]
    fn the_exit_code_follows_the_requirement_and_not_the_failed_attempts() {
        let install = |scenario: &Scenario| match scenario.faults.first().and_then(|fault| fault.lasts) {
            Some(lasts) if lasts.as_secs() >= 15 => made_up::failure(Class::ApiServerUnavailable),
            _ => passed_in(100.0, None),
        };
        for (require, exit) in [(None, Exit::Ok), (Some("10s"), Exit::Ok), (Some("60s"), Exit::Failed)] {
            let results = bisect("{type: busy-api-server}", "for=0s..60s", require, install);
            let scenario = &results.scenarios[0];
            assert_eq!((results.exit(), scenario.name.as_str()), (exit, "s for"), "{}", scenario.message);
            assert_eq!(scenario.samples()[0].attempt.class, Some(Class::ApiServerUnavailable.into()));
        }
    }

    #[test]
    fn attempts_side_by_side_find_the_same_edge() {
        let scenarios = "[{name: s, faults: [{type: busy-api-server}]}]";
        let text = format!("{{version: 1, name: app, steps: [{{name: i, run: x}}], scenarios: {scenarios}}}");
        for seed in 0..20 {
            let suite = crate::suite::parse(&text, "s.yaml".as_ref(), &Default::default()).unwrap().remove(0);
            let mut bisection = Bisection::new(suite, "s", &"for=0s..60s".parse().unwrap(), None, None).unwrap();
            let (mut running, mut rng, mut most) = (Vec::new(), fastrand::Rng::with_seed(seed), 0);
            while {
                running.extend(std::iter::from_fn(|| bisection.next_attempt()).take(3 - running.len()));
                !running.is_empty()
            } {
                most = most.max(running.len());
                let next = running.swap_remove(rng.usize(..running.len()));
                let result = match next.varied {
                    Some((_, value)) if value >= 15.0 => made_up::failure(Class::ApiServerUnavailable),
                    _ => passed_in(100.0, None),
                };
                bisection.record(&next, AttemptResult { setting: next.setting(&result), ..result });
            }
            let bracket = &bisection.bracket;
            assert_eq!(
                (bracket.outcome(), bracket.is_confirmed(), most),
                (BisectOutcome::Found, true, 3),
                "seed {seed}"
            );
            assert!(bracket.survives() < Some(15.0) && bracket.breaks() >= Some(15.0));
        }
    }

    #[test]
    fn a_requirement_is_not_met_by_more_than_was_applied() {
        for (fault, key, attempt) in [
            ("{type: busy-api-server}", "for", passed_in(100.0, Some(7.0))),
            ("{type: slow-load-balancer, delay: 1s, for: 7s}", "delay", passed_in(100.0, None)),
            ("{type: slow-load-balancer, delay: 1s, during: i}", "delay", passed_in(7.0, None)),
        ] {
            for (require, exit) in [(Some("60s"), Exit::NoVerdict), (Some("5s"), Exit::Ok), (None, Exit::Ok)] {
                let results = bisect(fault, &format!("{key}=0s..60s"), require, |_| attempt.clone());
                let message = &results.scenarios[0].message;
                assert!(results.exit() == exit && message.starts_with("survives 7s, and"), "{fault}: {message}");
            }
        }
    }
}
