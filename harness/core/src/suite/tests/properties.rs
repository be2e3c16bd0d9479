use std::path::{Component, Path};

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::span;

const STEPS: [&str; 5] = ["install", "null", "a, b: [c] #d", "\"é\\", "1.10"];

fn duration() -> impl Strategy<Value = Duration> {
    prop_oneof![1..200_000_u64, 1..=86_400_000_u64].prop_map(Duration::from_millis)
}

fn patterns() -> impl Strategy<Value = Vec<Pattern>> {
    vec("[a-z*?/.:é#-]{1,8}".prop_map(|text| text.parse().unwrap()), 0..3)
}

fn busy() -> impl Strategy<Value = BusyApiServer> {
    let mode = prop_oneof![
        select(&[500, 503, 504][..]).prop_map(|status| (BusyMode::Error, status, None)),
        select(&[BusyMode::Throttle, BusyMode::Reset][..]).prop_map(|mode| (mode, 500, None)),
        duration().prop_map(|latency| (BusyMode::Slow, 500, Some(latency))),
    ];
    let verbs = vec(select(&[Verb::Get, Verb::List, Verb::DeleteCollection][..]), 0..3);
    let rate = prop_oneof![Just(1.0), (0..1000).prop_map(|n| f64::from(n) / 1000.0)];
    let clients = select(&[Clients::All, Clients::Steps, Clients::Pods][..]);
    (mode, rate, clients, patterns(), verbs, patterns()).prop_map(
        |((mode, status, latency), rate, clients, workloads, verbs, resources)| BusyApiServer {
            mode,
            status,
            latency,
            rate,
            clients,
            workloads,
            verbs,
            resources,
            ..Default::default()
        },
    )
}

fn fault() -> impl Strategy<Value = Fault> {
    let nodes = || KindConfig::default().nodes;
    let pull = (option::of(duration()), option::of(1..=1_000_000_000_000_u64), any::<bool>(), patterns());
    let kind = prop_oneof![
        (option::of(duration()), patterns())
            .prop_map(|(delay, services)| FaultKind::SlowLoadBalancer(SlowLoadBalancer { delay, services })),
        busy().prop_map(FaultKind::BusyApiServer),
        (any::<std::num::NonZeroU16>(), select(&[Protocol::Tcp, Protocol::Udp][..]))
            .prop_map(move |(port, protocol)| FaultKind::HeldPort(HeldPort { port, protocol, nodes: nodes() })),
        Just(FaultKind::SameNode(SameNode {})),
        pull.prop_map(|(delay, bandwidth, limited, images)| {
            let rate_limited = limited || (delay.is_none() && bandwidth.is_none());
            FaultKind::SlowImagePull(SlowImagePull { delay, bandwidth, rate_limited, images })
        }),
        (10..8000).prop_map(move |n| FaultKind::SlowNode(SlowNode { cpus: f64::from(n) / 1000.0, nodes: nodes() })),
    ];
    let during = vec(select(&STEPS[..]).prop_map(str::to_owned), 0..3);
    (kind, during, option::of(duration())).prop_map(|(kind, during, lasts)| Fault { kind, during, lasts })
}

const RICH: &str = "\
version: 1
name: é
matrix: {v: [a, b]}
env: {A: '${v}'}
images: ['a:${A}', {name: b, preload: true}]
x-step: &step {run: a, timeout: 1m}
steps:
  - name: install
    <<: *step
healthy: {ignore: [pod/*], conditions: {resource: a, type: B}}
scenarios:
  - name: s
    faults:
      - {type: slow-image-pull, bandwidth: 2MB/s, during: install}
      - {type: slow-node, cpus: 250m, nodes: all}
";
const DAMAGE: &str = r#"[\[\]{}:,&*!|>'"%$#?<é0\\ \t\r\n\x00\x{feff}-]{0,3}|\*step|\$\{|---|<<: "#;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_printed_fault_reads_back(fault in fault()) {
        let steps: String = STEPS.iter().map(|name| format!("  - {{name: {}, run: a}}\n", yaml_text(name))).collect();
        let text = format!("version: 1\nname: a\nsteps:\n{steps}scenarios: [{{name: s, faults: [{fault}]}}]");
        prop_assert_eq!(&one(&text).scenarios[1].faults, &[fault]);
    }

    #[test]
    fn a_fault_reads_back_from_json(fault in fault()) {
        prop_assert_eq!(serde_json::from_str::<Fault>(&serde_json::to_string(&fault)?)?, fault);
    }

    #[test]
    fn any_text_reads_back_as_a_value(text in r"[^$\x00]{0,12}|[\x01-#%-\xa0\x{2028}\x{feff}\x{ffff}]{0,6}") {
        prop_assert_eq!(&one(&format!("{HEAD}env:\n  A: {}", yaml_text(&text))).env["A"], &text);
    }

    #[test]
    fn a_printed_duration_reads_back(duration in duration()) {
        prop_assert_eq!(span::parse(&span::exact(duration)), Ok(duration));
        prop_assert!(span::parse(&span::show(duration)).unwrap().abs_diff(duration) < Duration::from_secs(1));
    }

    #[test]
    fn any_text_is_an_amount_in_range_or_an_error(text in "[0-9.é-]{0,4} ?(m|s|h|%|MB|kbit|é)?") {
        prop_assert!(span::parse(&text).unwrap_or_default() <= span::LONGEST);
        prop_assert!((0.0..=1.0).contains(&amount::parse_rate(&text).unwrap_or(1.0)));
        prop_assert!(amount::parse_cpus(&text).unwrap_or(1.0) >= 0.01);
        prop_assert!(amount::parse_bandwidth(&text).unwrap_or(1) >= 1);
    }

    #[test]
    fn a_damaged_suite_is_whole_or_has_problems_with_lines(edits in vec((any::<Index>(), 0..4_usize, DAMAGE), 0..4)) {
        let mut text: Vec<char> = RICH.chars().collect();
        for (at, cut, put) in edits {
            let at = at.index(text.len());
            text.splice(at..(at + cut).min(text.len()), put.chars());
        }
        match read(&text.into_iter().collect::<String>()) {
            Ok(suites) => {
                prop_assert!(!suites.is_empty());
                for suite in suites {
                    prop_assert!(!suite.name.is_empty() && suite.steps.last().is_some_and(|step| step.healthy));
                    prop_assert!(suite.steps.iter().all(|step| !step.name.is_empty() && !step.run.is_empty()));
                    prop_assert!(suite.scenarios.iter().all(|scenario| !scenario.name.is_empty()));
                }
            }
            Err(invalid) => {
                prop_assert!(invalid.errors.iter().all(|p| p.line >= Some(1) && !p.message.contains('\n')), "{}", invalid);
            }
        }
    }

    #[test]
    fn a_slug_is_one_short_visible_component(name in r"\PC{0,300}|[./\\a~\x00-]{0,4}") {
        let slug = slug(&name);
        let components: Vec<_> = Path::new(&slug).components().collect();
        prop_assert_eq!(components, [Component::Normal(slug.as_ref())]);
        prop_assert!(slug.len() <= 81 && slug.is_ascii() && !slug.starts_with(['.', '-']) && !slug.contains('\0'));
    }

    #[test]
    fn slugs_of_different_names_differ_in_more_than_case(names in vec("(a{64})?[aA. /é-]{0,3}", 40)) {
        // A name that is another name's slug is the likeliest to collide with it.
        let names: std::collections::BTreeSet<_> = names.iter().flat_map(|name| [name.clone(), slug(name)]).collect();
        let slugs: std::collections::BTreeSet<_> = names.iter().map(|name| slug(name).to_lowercase()).collect();
        prop_assert_eq!(slugs.len(), names.len());
    }
}

#[test]
fn the_suite_that_gets_damaged_starts_out_valid() {
    assert_eq!(names(&read(RICH).unwrap()), ["é[v=a]", "é[v=b]"]);
}

#[test]
fn a_plain_name_is_its_own_slug() {
    assert_eq!(["slow-lb", "v1.2_a"].map(slug), ["slow-lb", "v1.2_a"]);
    assert!(slug("app[values=ci/a.yaml]").starts_with("app-values-ci-a.yaml~"));
}
