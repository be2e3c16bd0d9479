use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::suite::Overrides;
use crate::suite::tests::seeded;

fn suites(name: &str, rest: &str) -> Vec<Suite> {
    let text = format!("version: 1\nname: {name}\nsteps: {{name: install, run: a}}\n{rest}");
    crate::suite::parse(&text, "suite.yaml".as_ref(), &Overrides::default()).unwrap()
}

fn selection(scenarios: &[&str], variants: &[&str]) -> Selection {
    Selection {
        scenarios: scenarios.iter().map(|text| text.parse().unwrap()).collect(),
        variants: variants.iter().map(|text| text.parse().unwrap()).collect(),
        ..Selection::default()
    }
}

fn attempts(plan: &Plan) -> Vec<(String, String, u32)> {
    let mut attempts = Vec::new();
    for PlannedSuite { suite, scenarios } in &plan.suites {
        for PlannedScenario { scenario, attempts: numbers } in scenarios {
            attempts.extend(numbers.iter().map(|number| (suite.name.clone(), scenario.name.clone(), *number)));
        }
    }
    attempts
}

fn names(plan: &Plan) -> Vec<&str> {
    plan.suites.iter().map(|planned| planned.suite.name.as_str()).collect()
}

const SCENARIOS: &str = "scenarios: [{name: slow-lb, repeat: 3}, {name: busy}]\n";
const MATRIX: &str = "matrix: {a: [x, y, z], b: [1, 2]}\n";

#[test]
fn a_selection_keeps_the_baseline_and_repeats_it() {
    let selection = Selection { repeat: Some(2), ..selection(&["slow-*"], &[]) };
    let plan = Plan::new(suites("app", SCENARIOS), &selection).unwrap();
    let listed: Vec<_> = attempts(&plan).iter().map(|(_, scenario, number)| format!("{scenario} {number}")).collect();
    assert_eq!(listed, ["baseline 1", "baseline 2", "slow-lb 1", "slow-lb 2"]);
    assert_eq!(plan.attempts(), 4);
}

#[test]
fn filters_of_one_key_add_up_and_those_of_two_keys_narrow() {
    let all = [suites("app", MATRIX), suites("plain", "")].concat();
    let plan = Plan::new(all, &selection(&[], &["a=x", "a=z", "b=2"])).unwrap();
    assert_eq!(names(&plan), ["app[a=x,b=2]", "app[a=z,b=2]", "plain"]);
}

#[test]
fn a_selection_that_matches_nothing_is_an_error() {
    let all = [suites("app", &format!("{MATRIX}{SCENARIOS}")), suites("other", "matrix: {a: w}")].concat();
    for (selection, words) in [
        (selection(&["busy", "slowlb"], &[]), "matches no scenario; did you mean \"slow-lb\""),
        (selection(&["busy"], &["a=w"]), "matches no scenario"),
        (selection(&[], &["colour=red"]), "no matrix has the key \"colour\"; choose from a, b"),
        (selection(&[], &["b=three"]), "matches no variant; choose from 1, 2"),
        (selection(&[], &["a=w", "b=1"]), "at once"),
        (Selection { repeat: Some(0), ..Selection::default() }, "from 1 to 10000"),
    ] {
        let error = Plan::new(all.clone(), &selection).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn too_many_attempts_are_refused() {
    let all = suites("app", &format!("repeat: 10000\nmatrix: {{a: {:?}}}", Vec::from_iter(0..101)));
    assert_eq!(Plan::new(all, &Selection::default()), Err(PlanError::TooManyAttempts(1_010_000)));
}

#[test]
fn suites_that_can_share_a_cluster_are_adjacent() {
    let named = "cluster: {name: fixed}";
    let all = [("a", ""), ("b", named), ("c", "setup: x"), ("d", ""), ("e", named), ("f", "setup: x")];
    let plan = Plan::new(all.iter().flat_map(|(name, rest)| suites(name, rest)).collect(), &Selection::default());
    assert_eq!(names(&plan.unwrap()), ["a", "d", "c", "f", "b", "e"]);
}

#[test]
fn repeats_spread_over_shards_with_no_extra_baseline() {
    let selection = Selection { repeat: Some(300), shard: "30/30".parse().ok(), ..Selection::default() };
    let plan = Plan::new(suites("app", SCENARIOS), &selection).unwrap();
    assert_eq!(plan.suites[0].scenarios.len(), 3);
    assert!(plan.suites[0].scenarios.iter().all(|planned| planned.attempts == Vec::from_iter(291..=300)));
}

#[test]
fn a_shard_is_one_of_its_count() {
    assert_eq!("2/3".parse::<Shard>().unwrap().to_string(), "2/3");
    for text in ["0/3", "4/3", "1/0", "1", "-1/2", "1/10001", "a/b"] {
        assert!(text.parse::<Shard>().is_err(), "{text}");
    }
}

#[test]
fn a_plain_rerun_line_has_no_quotes() {
    let suite = suites("app", SCENARIOS).remove(0);
    assert_eq!(rerun(&suite, &suite.scenarios[1], 7, 1, None), "unkind run suite.yaml --scenario slow-lb --seed 7");
}

#[test]
fn a_rerun_line_reaches_the_attempt_that_failed_on_the_same_nodes() {
    let suite = suites("app", SCENARIOS).remove(0);
    let line = rerun(&suite, &suite.scenarios[1], 7, 37, Some("kindest/node:v1.34.3"));
    assert!(line.ends_with(" --seed 7 --repeat 37 --node-image kindest/node:v1.34.3"), "{line}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn shards_split_attempts_evenly_with_no_gap_or_overlap(repeats in vec(vec(1..6_u32, 1..4), 1..5), count in 1..12_u32) {
        let suite = |(n, repeats): (usize, &Vec<u32>)| {
            let rest: String = repeats[1..].iter().enumerate().map(|(s, r)| format!("{{name: s{s}, repeat: {r}}},")).collect();
            suites(&format!("app{n}"), &format!("repeat: {}\nscenarios: [{rest}]", repeats[0]))
        };
        let all: Vec<_> = repeats.iter().enumerate().flat_map(suite).collect();
        let whole = BTreeSet::from_iter(attempts(&Plan::new(all.clone(), &Selection::default()).unwrap()));
        prop_assert_eq!(whole.len() as u32, repeats.iter().flatten().sum::<u32>());

        let mut seen = BTreeSet::new();
        for index in 1..=count {
            let plan = Plan::new(all.clone(), &Selection { shard: Some(Shard { index, count }), ..Selection::default() }).unwrap();
            for planned in &plan.suites {
                prop_assert_eq!(planned.scenarios.len(), planned.suite.scenarios.len());
                prop_assert!(!planned.scenarios[0].attempts.is_empty());
            }
            let (dealt, extra): (Vec<_>, Vec<_>) = attempts(&plan).into_iter().partition(|attempt| whole.contains(attempt));
            let share = whole.len() / count as usize;
            prop_assert!((share..=share + 1).contains(&dealt.len()));
            prop_assert!(extra.len() <= 1 && extra.iter().all(|(_, scenario, _)| scenario == "baseline"));
            prop_assert!(dealt.into_iter().chain(extra).all(|attempt| seen.insert(attempt)));
        }
        prop_assert!(seen.is_superset(&whole));
    }
}
