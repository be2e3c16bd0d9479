//! JUnit XML. Every string is cleaned here, because junit-report writes what it is given.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use junit_report::{Duration, OffsetDateTime, Report, TestCase, TestResult, TestSuite};
use quick_xml::events::Event;

use super::{account, text};
use unkind_core::results::merge::{Gap, Merged, MergedLeg};
use unkind_core::results::{Leg, ResultClass, ScenarioResult, Verdict};

/// The text of one file is cut to fit this, under the 30 MB that GitLab accepts.
const FILE_BYTES: usize = 20_000_000;
const TEXT_BYTES: usize = 64_000;
const MESSAGE_BYTES: usize = 500;

pub(super) struct JunitSuite {
    /// Also the class name of its cases. See [`suite_name`].
    name: String,
    seeds: Vec<u64>,
    started: Option<jiff::Timestamp>,
    cases: Vec<JunitCase>,
}

/// A test case, in text that need not be clean.
struct JunitCase {
    name: String,
    seconds: f64,
    verdict: Verdict,
    /// The `type` of the failure, error or skip.
    class: String,
    /// Start this and `body` with the class: some readers show only one of the three.
    message: String,
    /// The text of a failure or error; for other verdicts it goes to `<system-out>`.
    body: String,
    /// What a step printed. Its end goes to `<system-out>`.
    output: String,
}

/// `ledger [amd64-v1_34]`, with no dots, on which Jenkins splits a class name.
fn suite_name(suite: &str, leg: &Leg) -> String {
    // Not `_` in the suite's name, or `v1.2` and `v1_2` would share one history.
    format!("{} [{}]", suite.replace('.', "·"), leg.name.replace('.', "_"))
}

/// One suite for each suite on each leg, and one case for each scenario.
pub(super) fn suites(merged: &Merged) -> Vec<JunitSuite> {
    let mut suites: Vec<JunitSuite> = Vec::new();
    for MergedLeg { leg, seeds, started, scenarios } in &merged.legs {
        let mut places = HashMap::new();
        for scenario in scenarios {
            let place = *places.entry(&scenario.suite).or_insert_with(|| {
                let name = suite_name(&scenario.suite, leg);
                suites.push(JunitSuite { name, seeds: seeds.clone(), started: *started, cases: Vec::new() });
                suites.len() - 1
            });
            suites[place].cases.push(case(scenario));
        }
    }
    suites
}

fn case(scenario: &ScenarioResult) -> JunitCase {
    let head = if scenario.class.is_some() { account::headline(scenario) } else { String::new() };
    let warnings: String = scenario.warnings().iter().map(|warning| format!("\n  Warning:  {warning}")).collect();
    JunitCase {
        name: scenario.name.clone(),
        seconds: scenario.seconds(),
        verdict: scenario.verdict,
        class: scenario.class.as_ref().map_or(scenario.verdict.to_string(), ResultClass::to_string),
        message: account::message(scenario),
        body: format!("{head}\n{}{warnings}", account::body(scenario, Path::new(""))).trim_matches('\n').into(),
        output: scenario.samples().first().and_then(|sample| sample.attempt.output.clone()).unwrap_or_default(),
    }
}

/// An error for each gap, so that a dashboard is not green for want of a leg.
pub(super) fn gaps(gaps: &[Gap]) -> Option<JunitSuite> {
    let mut named = HashSet::new();
    let cases = gaps.iter().filter(|gap| named.insert(&gap.name)).map(|gap| {
        let (name, class) = (gap.name.clone(), ResultClass::Harness.to_string());
        let message = format!("{class}: {}", gap.message);
        JunitCase {
            name,
            seconds: 0.0,
            verdict: Verdict::Error,
            class,
            body: message.clone(),
            message,
            output: String::new(),
        }
    });
    let cases: Vec<_> = cases.collect();
    (!cases.is_empty()).then(|| JunitSuite {
        name: "incomplete results".into(),
        seeds: Vec::new(),
        started: None,
        cases,
    })
}

/// A whole JUnit file.
pub(super) fn document(suites: &[JunitSuite]) -> anyhow::Result<Vec<u8>> {
    let texts = suites.iter().flat_map(|suite| &suite.cases).flat_map(|case| [&case.body, &case.output]);
    let room = TEXT_BYTES.min(FILE_BYTES / texts.filter(|text| !text.is_empty()).count().max(1));
    let mut report = Report::new();
    for suite in suites {
        let mut written = TestSuite::new(&text::line(&suite.name));
        if let Some(Ok(started)) = suite.started.map(|at| OffsetDateTime::from_unix_timestamp(at.as_second().max(0))) {
            written.timestamp = started;
        }
        written.system_out = (!suite.seeds.is_empty()).then(|| text::seeds(&suite.seeds));
        let mut total = Duration::ZERO;
        for case in &suite.cases {
            let time = printable(case.seconds, total);
            total += time;
            written.add_testcase(TestCase { classname: Some(written.name.clone()), time, ..clean(case, room) });
        }
        report.add_testsuite(written);
    }
    let mut xml = Vec::new();
    report.write_xml(&mut xml)?;
    xml.push(b'\n');
    with_totals(&xml, report.testsuites())
}

/// junit-report states no totals for the file and no skips for a suite, and some readers then show zero, or take a
/// skip for a pass. Jenkins' schema has no `skipped` for the file.
fn with_totals(xml: &[u8], suites: &[TestSuite]) -> anyhow::Result<Vec<u8>> {
    let sum = |count: fn(&TestSuite) -> usize| suites.iter().map(count).sum::<usize>().to_string();
    let seconds = suites.iter().map(TestSuite::time).sum::<Duration>().as_seconds_f64();
    let of_file = [
        ("tests", sum(TestSuite::tests)),
        ("failures", sum(TestSuite::failures)),
        ("errors", sum(TestSuite::errors)),
        ("time", format!("{seconds:.3}")),
    ];
    let mut skips = suites.iter().map(|suite| suite.skipped().to_string());

    let (mut reader, mut writer) = (quick_xml::Reader::from_reader(xml), quick_xml::Writer::new(Vec::new()));
    loop {
        let mut event = reader.read_event()?;
        match &mut event {
            Event::Eof => return Ok(writer.into_inner()),
            Event::Start(tag) | Event::Empty(tag) if tag.name().as_ref() == b"testsuites" => {
                tag.extend_attributes(of_file.iter().map(|(key, total)| (*key, total.as_str())));
            }
            Event::Start(tag) if tag.name().as_ref() == b"testsuite" => {
                tag.extend_attributes(skips.next().as_deref().map(|count| ("skipped", count)));
            }
            _ => {}
        }
        writer.write_event(event)?;
    }
}

fn clean(case: &JunitCase, room: usize) -> TestCase {
    let (type_, message) = (text::line(&case.class), text::start(&text::line(&case.message), MESSAGE_BYTES));
    let body = text::start(&text::plain(&case.body), room);
    let (result, shown) = match case.verdict {
        Verdict::Failed | Verdict::Flaky => (TestResult::Failure { type_, message, cause: cdata(&body) }, ""),
        Verdict::Error | Verdict::Inconclusive => (TestResult::Error { type_, message, cause: cdata(&body) }, ""),
        Verdict::KnownFailure | Verdict::Skipped => {
            (TestResult::SkippedWithCause { type_, message, cause: None }, &*body)
        }
        Verdict::Passed => (TestResult::Success, &*body),
    };
    let output = text::end(&text::plain(&case.output), room);
    let system_out = cdata(format!("{shown}\n\n{output}").trim_matches('\n'));
    TestCase { result, system_out, ..TestCase::success(&text::line(&case.name), Duration::ZERO) }
}

/// Clean text for a CDATA section, which `]]>` would end: that is split over two sections.
fn cdata(clean: &str) -> Option<String> {
    (!clean.is_empty()).then(|| clean.replace("]]>", "]]]]><![CDATA[>"))
}

/// The schema allows three decimals, but junit-report adds seconds and nanoseconds as floats, and so prints 1.118 s
/// as 1.1179999999999999. This finds the next millisecond at which both the case and the suite so far print well.
fn printable(seconds: f64, so_far: Duration) -> Duration {
    let short = |time: Duration| time.as_seconds_f64().to_string().split('.').nth(1).is_none_or(|rest| rest.len() <= 3);
    let wanted = (seconds.clamp(0.0, 1e7) * 1000.0).round() as i64;
    let mut near = (wanted..wanted + 1000).map(Duration::milliseconds);
    near.find(|&time| short(time) && short(so_far + time)).unwrap_or(Duration::ZERO)
}
