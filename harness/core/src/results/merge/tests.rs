use super::*;
use crate::diagnose::Class;
use crate::plan::Shard;
use crate::results::ResultClass;
use crate::results::made_up::{attempt, failure, results, scenario};

fn failing(name: &str, failed: usize, of: usize) -> ScenarioResult {
    let attempts = (0..of).map(|n| if n < failed { failure(Class::CrashLoop) } else { attempt(Verdict::Passed) });
    scenario(name, attempts.collect())
}

fn on(arch: &str, version: &str, scenarios: Vec<ScenarioResult>) -> Results {
    Results { leg: Leg::new(arch, Some(version), None), ..results(arch, scenarios) }
}

fn shard(index: u32, count: u32, scenario: ScenarioResult) -> Results {
    Results { shard: Some(Shard { index, count }), ..results("amd64", vec![scenario]) }
}

fn merge(runs: Vec<Results>) -> Merged {
    Merged::new(runs, Vec::new(), &[])
}

fn skews(runs: Vec<Results>) -> Vec<String> {
    merge(runs).skews().unwrap_or_default().iter().map(Skew::to_string).collect()
}

#[test]
fn a_failure_in_one_shard_and_a_pass_in_another_is_a_flake() {
    let failed = ScenarioResult { rerun: "the seed that failed".into(), ..failing("s", 1, 1) };
    let merged = merge(vec![shard(2, 2, failed), shard(1, 2, failing("s", 0, 3))]);
    let [scenario] = &merged.legs[0].scenarios[..] else { panic!("{merged:?}") };
    assert_eq!((scenario.verdict, scenario.attempts.len()), (Verdict::Flaky, 4));
    assert_eq!(scenario.rerun, "the seed that failed");
}

#[test]
fn a_pass_is_unexpected_only_when_every_shard_is_in() {
    let passed = || ScenarioResult { known_failure: Some(Class::CrashLoop.into()), ..failing("s", 0, 1) };
    let whole = merge(vec![shard(1, 2, passed()), shard(2, 2, passed())]);
    assert_eq!(
        (whole.legs[0].scenarios[0].class.clone(), whole.exit()),
        (Some(ResultClass::UnexpectedPass), Exit::Failed)
    );

    let unfinished = Results { unfinished: true, ..shard(2, 2, passed()) };
    for runs in [vec![shard(1, 2, passed())], vec![shard(1, 2, passed()), unfinished]] {
        let part = merge(runs);
        assert_eq!((part.legs[0].scenarios[0].verdict, part.exit()), (Verdict::Passed, Exit::NoVerdict));
        assert_eq!(part.gaps[0].name, "amd64-v1_34_2of2");
    }
}

#[test]
fn an_absurd_number_of_shards_is_counted_and_not_listed() {
    let gaps = merge(vec![shard(1, u32::MAX, failing("s", 0, 1))]).gaps;
    assert_eq!(gaps.len(), 101);
    assert_eq!(gaps[100].message, "amd64-v1_34 is missing 4294967194 more of its 4294967295 shards.");
}

#[test]
fn one_name_for_two_architectures_is_still_two_legs() {
    let named = |arch, version| Results { leg: Leg::new(arch, version, Some("nightly")), ..results(arch, Vec::new()) };
    let names = |runs| {
        let merged = Merged::new(runs, Vec::new(), &["nightly".into()]);
        assert_eq!(merged.gaps, []);
        merged.legs.into_iter().map(|leg| leg.leg.name).collect::<Vec<_>>()
    };
    let version = Some("v1.34.3");
    assert_eq!(
        names(vec![named("amd64", version), named("arm64", version)]),
        ["nightly-amd64-v1_34", "nightly-arm64-v1_34"]
    );
    assert_eq!(names(vec![named("amd64", version), named("amd64", None)]), ["nightly"]);
}

#[test]
fn a_skew_is_claimed_only_when_it_is_significant() {
    let arches = |arm| vec![results("amd64", vec![failing("s", 2, 40)]), results("arm64", vec![failing("s", arm, 40)])];
    assert_eq!(skews(arches(12)), ["skewed towards arm64 (12/40 against 2/40, p = 0.006)"]);
    assert_eq!(skews(arches(8)), [""; 0]);
}

#[test]
fn a_skew_must_survive_the_other_comparisons_but_not_those_with_no_failures() {
    // Alone, 8/10 against 2/10 has p = 0.023.
    let with_others = |others_failed| {
        let leg = |arch, failed| {
            results(
                arch,
                vec![failing("s", failed, 10), failing("t", others_failed, 10), failing("u", others_failed, 10)],
            )
        };
        skews(vec![leg("amd64", 2), leg("arm64", 8)]).len()
    };
    assert_eq!((with_others(0), with_others(1)), (1, 0));
}

#[test]
fn errors_and_missed_faults_are_no_evidence_of_skew() {
    let mut broken = failing("s", 1, 2);
    broken.attempts.extend([Verdict::Error, Verdict::Inconclusive].repeat(30).into_iter().map(attempt));
    assert_eq!(skews(vec![results("amd64", vec![failing("s", 30, 60)]), results("arm64", vec![broken])]), [""; 0]);
}

#[test]
fn a_skew_by_version_names_the_versions_that_fail() {
    let versions = |failed: [usize; 3]| {
        let legs = ["v1.33.1", "v1.34.3", "v1.35.0"].into_iter().zip(failed);
        skews(legs.map(|(version, failed)| on("amd64", version, vec![failing("s", failed, 20)])).collect())
    };
    assert_eq!(versions([0, 0, 18]), ["skewed towards v1.35 (18/20 against 0/40, p < 0.001)"]);
    assert_eq!(versions([0, 18, 17]), ["skewed towards v1.34 and v1.35 (35/40 against 0/20, p < 0.001)"]);
}

#[test]
fn failures_are_grouped_across_legs_and_scenarios() {
    let other = scenario("t", vec![failure(Class::OomKilled), attempt(Verdict::Error)]);
    let merged =
        merge(vec![results("amd64", vec![other, failing("s", 1, 5)]), results("arm64", vec![failing("u", 2, 2)])]);
    let groups: Vec<_> =
        merged.groups().iter().map(|group| (group.class.as_str(), group.claim(), group.places.len())).collect();
    assert_eq!(
        groups,
        [
            ("crash-loop", "75% of failures are this one".into(), 2),
            ("oom-killed", "25% of failures are this one".into(), 1)
        ]
    );
}

#[test]
fn a_comparison_tells_new_failures_and_real_fixes() {
    let names = ["broke", "fixed", "still", "errored", "other-cause"];
    let before = names.map(|name| failing(name, usize::from(name != "broke"), 1));
    let after = vec![
        failing("broke", 1, 2),
        failing("fixed", 0, 1),
        failing("still", 1, 2),
        scenario("errored", vec![attempt(Verdict::Error)]),
        scenario("other-cause", vec![failure(Class::OomKilled)]),
        failing("added", 1, 1),
    ];
    let mut merged = merge(vec![results("amd64", after)]);
    merged.compare_with(&merge(vec![results("amd64", before.into())]));
    let VerdictChanges { newly_failing, fixed, .. } = merged.changes.unwrap();
    assert_eq!(
        newly_failing.iter().chain(&fixed).map(VerdictChange::to_string).collect::<Vec<_>>(),
        [
            "ledger / broke on amd64-v1_34: flaky as crash-loop (1/2 failed); before, passed",
            "ledger / other-cause on amd64-v1_34: failed as oom-killed; before, failed as crash-loop",
            "ledger / added on amd64-v1_34: failed as crash-loop; not run before",
            "ledger / fixed on amd64-v1_34: passed; before, failed as crash-loop",
        ]
    );
    assert_eq!(fixed.len(), 1);
}

#[test]
fn a_comparison_shows_how_the_longest_downtime_moved() {
    let merged = |all: &[f64]| {
        let attempts = all.iter().map(|&seconds| {
            let measured =
                crate::results::Downtime { step: "up".into(), service: "service/a/b".into(), seconds, limit: 9.0 };
            crate::results::AttemptResult { downtime: vec![measured], ..attempt(Verdict::Passed) }
        });
        merge(vec![results("amd64", vec![scenario("s", attempts.collect())])])
    };
    let mut now = merged(&[1.5, 2.25]);
    now.compare_with(&merged(&[0.0, 0.5]));
    let told = now.changes.unwrap().downtime[0].to_string();
    assert!(told.ends_with("service/a/b was down for 2.25s in \"up\"; before, 0.5s"), "{told}");
}
