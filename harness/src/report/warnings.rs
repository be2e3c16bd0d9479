//! The warnings of a run. Scenarios, attempts and legs repeat them, and each is told once for its suite.

use std::collections::HashSet;

use super::text;
use unkind_core::health::Warning;
use unkind_core::results::ScenarioResult;

const LISTED: usize = 50;

/// Each with the first scenario that had it.
pub fn distinct<'a>(scenarios: impl Iterator<Item = &'a ScenarioResult>) -> Vec<(&'a ScenarioResult, &'a Warning)> {
    let all = scenarios.flat_map(|scenario| scenario.warnings().into_iter().map(move |warning| (scenario, warning)));
    let mut told = HashSet::new();
    all.filter(|(scenario, warning)| told.insert((&scenario.suite, warning.class, &warning.object))).collect()
}

/// `shop / baseline: service-unreachable: Service shop/web selects no pod`
pub fn lines<'a>(scenarios: impl Iterator<Item = &'a ScenarioResult>) -> Vec<String> {
    let all = distinct(scenarios);
    let more = (all.len() > LISTED).then(|| format!("and {} more in the results file", all.len() - LISTED));
    let line = |(scenario, warning): (&ScenarioResult, &Warning)| {
        text::line(&format!("{} / {}: {warning}", scenario.suite, scenario.name))
    };
    all.into_iter().take(LISTED).map(line).chain(more).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::super::{Event, GitHub, console, html, junit, markdown, summary};
    use super::*;
    use unkind_core::class::Class;
    use unkind_core::evidence::ObjectRef;
    use unkind_core::results::made_up::{attempt, failure, results, scenario};
    use unkind_core::results::merge::Merged;
    use unkind_core::results::{AttemptResult, Verdict};

    #[test]
    fn every_output_shows_a_warning_once() {
        let object = ObjectRef { kind: "Service".into(), namespace: "shop".into(), name: "web".into() };
        let warning = Warning { class: Class::ServiceUnreachable, object, message: "selects no pod".into() };
        let warned = AttemptResult { warnings: vec![warning], ..attempt(Verdict::Passed) };
        let flaky = scenario("slow", vec![warned.clone(), failure(Class::CrashLoop)]);
        let results = results("amd64", vec![scenario("baseline", vec![warned.clone(), warned]), flaky]);
        let (out, merged) = (Path::new(""), Merged::of(&results, Path::new("")));

        let outcomes: String = results.scenarios.iter().map(|scenario| console::outcome(scenario, out)).collect();
        let for_the_run = [
            outcomes + &console::closing(&results, out),
            GitHub::default().commands(Event::RunFinished(&results)).concat(),
            markdown::page(&merged, usize::MAX),
            html::page(&merged, out).unwrap(),
            summary::text(&merged),
        ];
        for output in for_the_run {
            assert_eq!(output.matches("service-unreachable: Service shop/web selects no pod").count(), 1, "{output}");
        }
        let xml = String::from_utf8(junit::document(&junit::suites(&merged)).unwrap()).unwrap();
        for for_each_scenario in [xml, summary::json(&merged).to_string()] {
            assert_eq!(for_each_scenario.matches("selects no pod").count(), 2, "{for_each_scenario}");
        }
    }
}
