//! Every writer, given users' text at its worst.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use pulldown_cmark::{Event as Markdown, Options, Parser, Tag};

use super::*;
use unkind_core::diagnose::{Class, OtherFailure};
use unkind_core::evidence::{Moment, MomentSource};
use unkind_core::results::made_up::{attempt, failure, results, scenario};
use unkind_core::results::merge::Merged;
use unkind_core::results::{AttemptResult, Leg, Results, ScenarioResult, Verdict};

const TROUBLE: &[&str] = &[
    "<evil>",
    "</pre>",
    "\" evil=\"",
    "'",
    "&amp;",
    "]]>",
    "]]",
    ">",
    "<!--",
    "\0",
    "\x1b",
    "\x1b[31m",
    "\x1b]0;",
    "\u{9b}",
    "\u{ffff}",
    "\u{85}",
    "\u{2028}",
    "\n",
    "\n\n",
    "\r",
    "\t",
    "    ",
    "::",
    "::error::",
    "##[error]",
    "#",
    "##",
    "[",
    "%0A",
    ",",
    "|",
    "\\",
    "`",
    "```",
    "**",
    "_",
    "~~",
    "$",
    "![a](b)",
    "- ",
    "1. ",
    "---",
    "../",
    ".",
    "é",
    "a",
];

fn trouble() -> impl Strategy<Value = String> {
    let piece = prop_oneof![8 => prop::sample::select(TROUBLE).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 1..8).prop_map(|pieces| pieces.concat())
}

/// A run with a failure, an error and a skip, and `words` wherever a user's text can be.
fn run_saying(words: &str, seconds: f64) -> Results {
    let own = || words.to_owned();
    let mut failed = AttemptResult {
        step: Some(own()),
        seconds,
        recovery: Some(unkind_core::results::Recovery::Never),
        recovery_detail: Some(own()),
        notes: vec![own()],
        evidence: Some(own()),
        output: Some(own()),
        timeline: vec![Moment {
            at: 0.0,
            until: Some(seconds),
            source: MomentSource::Step,
            subject: own(),
            text: own(),
            bad: true,
        }],
        ..failure(Class::CrashLoop)
    };
    failed.faults[0].by_workload.insert(own(), 1);
    let diagnosis = failed.diagnosis.as_mut().unwrap();
    (diagnosis.summary, diagnosis.advice, diagnosis.evidence[0].text) = (own(), own(), own());
    diagnosis.independent.push(OtherFailure { class: Class::Unknown, summary: own() });

    let errored = AttemptResult { message: Some(own()), seconds, ..attempt(Verdict::Error) };
    let scenarios = [
        scenario(words, vec![failed, attempt(Verdict::Passed)]),
        scenario("errored", vec![errored]),
        ScenarioResult { message: own(), ..scenario("skipped", Vec::new()) },
    ];
    let scenarios = scenarios.map(|scenario| ScenarioResult { suite: own(), file: own(), rerun: own(), ..scenario });
    Results { leg: Leg::new("amd64", None, Some(words)), ..results("amd64", scenarios.into()) }
}

fn merged(results: &Results) -> Merged {
    Merged::of(results, Path::new(""))
}

/// Whether GitHub's runner could take any line for a command.
fn commands(printed: &str) -> bool {
    printed.contains("##[") || printed.split(['\n', '\r']).any(|line| line.trim_start().starts_with("::"))
}

fn tags(html: &str) -> Vec<&str> {
    html.split('<').map(|tag| tag.split([' ', '>', '\n']).next().unwrap()).collect()
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn junit_is_well_formed_and_keeps_the_text(words in trouble(), seconds in 0.0..5000.0) {
        let xml = junit::document(&junit::suites(&merged(&run_saying(&words, seconds)))).unwrap();
        let xml = String::from_utf8(xml).unwrap();
        let document = roxmltree::Document::parse(&xml).unwrap();
        let all = |name| document.descendants().filter(move |node| node.has_tag_name(name));
        prop_assert_eq!(["testcase", "failure", "error", "skipped"].map(|name| all(name).count()), [3, 1, 1, 1]);

        let case = all("testcase").next().unwrap();
        prop_assert_eq!(case.attribute("name").unwrap(), text::line(&words));
        prop_assert!(!case.attribute("classname").unwrap().contains('.'));
        let printed = case.children().find(|node| node.has_tag_name("system-out")).and_then(|node| node.text());
        let expected = text::plain(&words);
        prop_assert_eq!(printed.unwrap_or_default(), expected.trim_matches('\n'));
        for time in document.descendants().filter_map(|node| node.attribute("time")) {
            prop_assert!(time.split('.').nth(1).is_none_or(|decimals| decimals.len() <= 3), "{}", time);
        }
        prop_assert!((case.attribute("time").unwrap().parse::<f64>().unwrap() - seconds - 12.0).abs() < 0.02);
    }

    #[test]
    fn json_reads_back_as_it_was(words in trouble()) {
        let results = run_saying(&words, 1.5);
        prop_assert_eq!(serde_json::from_slice::<Results>(&serde_json::to_vec(&results).unwrap()).unwrap(), results);
    }

    #[test]
    fn html_has_the_same_tags_and_attributes_whatever_the_text(words in trouble()) {
        let page = |words: &str| html::page(&merged(&run_saying(&format!("x{words}x"), 1.5)), Path::new(".")).unwrap();
        let (troubled, calm) = (page(&words), page(""));
        prop_assert_eq!(tags(&troubled), tags(&calm));
        prop_assert_eq!(troubled.matches('"').count(), calm.matches('"').count());
        prop_assert!(!troubled.contains(|character: char| character.is_control() && !"\n\t".contains(character)));
    }

    #[test]
    fn markdown_has_the_same_shape_whatever_the_text(words in trouble()) {
        let shape = |words: &str| {
            let mut merged = merged(&run_saying(words, 1.5));
            merged.compare_with(&Merged::default());
            let page = markdown::page(&merged, usize::MAX);
            let events = Parser::new_ext(&page, Options::all()).flat_map(|event| match event {
                Markdown::Text(_) | Markdown::Start(Tag::HtmlBlock) => Vec::new(),
                Markdown::Html(html) => tags(&html).into_iter().skip(1).map(String::from).collect(),
                other => vec![format!("{other:?}")],
            });
            events.collect::<Vec<_>>()
        };
        prop_assert_eq!(shape(&words), shape("calm"));
    }

    #[test]
    fn the_terminal_gets_no_control_character_and_github_no_command(words in trouble()) {
        let results = run_saying(&words, 1.5);
        let mut printed = vec![console::closing(&results, Path::new(&words)), summary::text(&merged(&results))];
        printed.extend(results.scenarios.iter().map(|scenario| console::outcome(scenario, Path::new(&words))));
        let events = [
            Event::Cluster(&words),
            Event::Notice(&words),
            Event::ScenarioStarted { suite: &words, scenario: &words, attempts: 1 },
            Event::StepStarted(&words),
            Event::StepOutput(&words),
            Event::Waiting(&words),
        ];
        printed.extend(events.map(|event| progress::LogProgress::default().on(event, std::time::Instant::now()).unwrap()));
        for printed in printed {
            // On a terminal, the tests see the harness's own colours.
            let printed = if ::console::colors_enabled() { ::console::strip_ansi_codes(&printed).into() } else { printed };
            prop_assert!(!printed.contains(|character: char| character.is_control() && !"\n\t".contains(character)));
            prop_assert!(!commands(&github::disarm(&printed)), "{}", printed);
        }
        prop_assert!(!commands(&github::disarm(&words)));
    }

    #[test]
    fn a_workflow_command_stays_one_command_with_its_own_properties(words in trouble()) {
        let (results, github) = (run_saying(&words, 1.5), GitHub::default());
        let started = github.commands(Event::ScenarioStarted { suite: &words, scenario: &words, attempts: 1 });
        let finished = github.commands(Event::ScenarioFinished { scenario: &results.scenarios[0], results: &results });
        prop_assert!(started.iter().chain(&finished).all(|line| !line.contains(['\n', '\r']) && !line.contains("##[")));
        let properties = finished[1].strip_prefix("::error ").unwrap().split("::").next().unwrap();
        let names: Vec<_> = properties.split(',').map(|property| property.split('=').next().unwrap()).collect();
        prop_assert_eq!(names, ["file", "line", "title"]);
    }
}

#[test]
fn junit_starts_type_message_and_body_with_the_class() {
    let known = |class| {
        let mut scenario =
            ScenarioResult { known_failure: Some(Class::CrashLoop.into()), ..scenario("s", vec![class]) };
        scenario.settle(true);
        scenario
    };
    for (scenario, element, class) in [
        (scenario("s", vec![failure(Class::OomKilled)]), "failure", "oom-killed"),
        (scenario("s", vec![failure(Class::OomKilled), attempt(Verdict::Passed)]), "failure", "oom-killed"),
        (scenario("s", vec![attempt(Verdict::Error)]), "error", "harness"),
        (scenario("s", vec![attempt(Verdict::Inconclusive)]), "error", "fault-not-hit"),
        (known(attempt(Verdict::Passed)), "failure", "unexpected-pass"),
        (known(failure(Class::CrashLoop)), "skipped", "crash-loop"),
    ] {
        let xml = junit::document(&junit::suites(&merged(&results("amd64", vec![scenario])))).unwrap();
        let document = roxmltree::Document::parse(std::str::from_utf8(&xml).unwrap()).unwrap();
        let node = document.descendants().find(|node| node.has_tag_name(element)).unwrap();
        let body = if element == "skipped" { node.next_sibling_element().unwrap() } else { node };
        assert_eq!(node.attribute("type"), Some(class));
        assert!(node.attribute("message").unwrap().starts_with(class) && body.text().unwrap().starts_with(class));
        assert_eq!(node.parent().unwrap().attribute("classname"), Some("ledger [amd64-v1_34]"));
        assert!(document.descendants().any(|node| node.text() == Some("seed 7")));
    }
}

#[test]
fn junit_stays_under_what_gitlab_accepts() {
    let loud = AttemptResult { output: Some("x".repeat(64_000)), ..failure(Class::Unknown) };
    let scenarios = (0..500).map(|number| scenario(&number.to_string(), vec![loud.clone()])).collect();
    assert!(junit::document(&junit::suites(&merged(&results("amd64", scenarios)))).unwrap().len() < 30_000_000);
}

#[test]
fn markdown_is_cut_between_blocks_to_fit() {
    let scenarios = (0..40).map(|number| scenario(&number.to_string(), vec![failure(Class::Unknown)])).collect();
    let merged = merged(&results("amd64", scenarios));
    for limit in (0..12_000).step_by(499) {
        let page = markdown::page(&merged, limit);
        assert!(page.len() <= limit && (limit < 200 || page.contains("cut to fit")));
        assert_eq!(page.matches("<details>").count(), page.matches("</details>").count());
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        folder.read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn files_follow_the_leg_once_it_is_known() {
    let out = tempfile::tempdir().unwrap();
    let files = ReportFiles::new(out.path());
    let known = results("amd64", vec![scenario("s", vec![attempt(Verdict::Error)])]);
    let unknown = Results { leg: Leg::new("amd64", None, None), ..known.clone() };
    files.on(Event::ScenarioFinished { scenario: &unknown.scenarios[0], results: &unknown });
    assert_eq!(names_in(out.path())[2], "results_amd64-unknown.json");
    files.on(Event::RunFinished(&known));
    assert_eq!(names_in(out.path()), ["junit_amd64-v1_34.xml", "report_amd64-v1_34.html", "results_amd64-v1_34.json"]);
    assert!(files.error().is_none());
}

#[test]
fn a_reader_of_the_old_file_still_has_all_of_it() {
    let out = tempfile::tempdir().unwrap();
    let path = out.path().join("file");
    replace(&path, b"old").unwrap();
    let reader = std::fs::File::open(&path).unwrap();
    replace(&path, b"newer").unwrap();
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");
    assert_eq!(std::fs::read(&path).unwrap(), b"newer");
}

#[test]
fn a_failed_write_is_remembered_until_one_succeeds_and_leaves_nothing_behind() {
    let out = tempfile::tempdir().unwrap();
    let in_the_way = out.path().join("junit_amd64-v1_34.xml");
    std::fs::create_dir(&in_the_way).unwrap();
    let (files, results) = (ReportFiles::new(out.path()), results("amd64", Vec::new()));
    files.on(Event::RunFinished(&results));
    assert!(files.error().unwrap().to_string().contains("junit_amd64-v1_34.xml"));
    assert_eq!(names_in(out.path()), ["junit_amd64-v1_34.xml", "results_amd64-v1_34.json"]);

    std::fs::remove_dir(in_the_way).unwrap();
    files.on(Event::RunFinished(&results));
    assert!(files.error().is_none());
}

#[test]
fn a_hunt_that_is_stopped_keeps_its_attempts_and_says_so_in_every_output() {
    let mut attempts = vec![attempt(Verdict::Passed); 298];
    attempts.push(failure(Class::CrashLoop));
    let hunt = ScenarioResult { unfinished: true, ..scenario("hunt", attempts) };
    let run = Results { unfinished: true, ..results("amd64", vec![hunt]) };
    let out = tempfile::tempdir().unwrap();
    // The last thing that a killed run says.
    ReportFiles::new(out.path()).on(Event::AttemptRecorded(&run));

    let (runs, gaps) = load::load(&[out.path().into()], None);
    let merged = Merged::new(runs, gaps, &[]);
    assert_eq!(summary::json(&merged)["scenarios"][0]["unfinished"], true);
    let file = |name| std::fs::read_to_string(out.path().join(name)).unwrap();
    for (output, rate, mark) in [
        (file("junit_amd64-v1_34.xml"), "1 of 299", "Unfinished: the run stopped after 299 attempts."),
        (console::outcome(&run.scenarios[0], out.path()), "1 of 299", "Unfinished: the run stopped after 299"),
        (console::closing(&run, out.path()), "1/299", "(unfinished)"),
        (file("report_amd64-v1_34.html"), "1/299", "(unfinished)"),
        (markdown::page(&merged, usize::MAX), "1/299", "(unfinished)"),
        (summary::text(&merged), "1/299", "(unfinished)"),
    ] {
        assert!(output.contains(rate) && output.contains(mark), "{output}");
    }
}
