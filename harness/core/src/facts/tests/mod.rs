//! The labelled texts in this folder, and the tables against them.

use super::page::{Page, any_of};
use super::reasons::ROWS;
use super::{Readings, Source, errors, excerpt, operations, read, statement};
use crate::class::Class;

const MESSAGES: &str = include_str!("messages.txt");
const MISSED: &str = include_str!("missed.txt");
const REPORTS: &str = include_str!("reports.txt");
const HELD_OUT: &str = include_str!("held-out.txt");

pub struct Labelled {
    pub class: Class,
    pub name: String,
    pub text: String,
}

/// Each starts at a line `== class name`.
fn reports(file: &str) -> Vec<Labelled> {
    let parse = |report: &str| {
        let (title, text) = report.split_once('\n').unwrap();
        let (class, name) = title.split_once(' ').unwrap();
        Labelled { class: class.parse().unwrap(), name: name.into(), text: text.into() }
    };
    file.split("\n== ").skip(1).map(parse).collect()
}

pub fn messages() -> Vec<Labelled> {
    let parse = |line: &str| {
        let (class, text) = line.split_once("  ").unwrap();
        Labelled { class: class.parse().unwrap(), name: text.into(), text: text.replace("\\n", "\n") }
    };
    MESSAGES.lines().skip(1).map(parse).collect()
}

/// The texts that get another class, each with that class.
fn misses(texts: &[Labelled]) -> Vec<(Class, String)> {
    let miss = |labelled: &Labelled| {
        let class = read(Source::Log, &labelled.text).class();
        (class != labelled.class).then(|| (class, format!("{} is {}", labelled.name, labelled.class)))
    };
    texts.iter().filter_map(miss).collect()
}

#[test]
fn every_text_that_the_rules_were_tuned_on_gets_its_class() {
    let texts: Vec<Labelled> = [reports(MISSED), reports(REPORTS), messages()].into_iter().flatten().collect();
    assert_eq!(misses(&texts), []);
}

#[test]
fn of_the_held_out_reports_85_percent_are_right_and_at_most_3_percent_get_a_wrong_class() {
    let texts = reports(HELD_OUT);
    let misses = misses(&texts);
    let wrong = misses.iter().filter(|(class, _)| *class != Class::Unknown).count();
    let (all, right) = (texts.len(), texts.len() - misses.len());
    println!("of {all}: {right} right, {} unknown, {wrong} wrong\n{misses:#?}", misses.len() - wrong);
    assert!(right * 100 >= all * 85 && wrong * 100 <= all * 3);
}

#[test]
fn every_pattern_is_needed_by_some_text() {
    let texts = [reports(MISSED), reports(REPORTS), messages()].into_iter().flatten();
    let statements = texts.flat_map(|it| statement::statements(&excerpt::read(it.text.as_bytes()).unwrap().failure));
    let statements: Vec<String> = statements.map(|statement| statement.text).collect();
    let page = Page::new(statements.iter().map(String::as_str));
    let roots = [errors::OF_ANY_PROGRAM, errors::OF_KUBERNETES, errors::LOOSE, errors::EXCEPTIONS, ROWS].concat();
    let patterns = (roots.iter().flat_map(|(_, patterns)| *patterns))
        .chain(operations::OPERATIONS.iter().flat_map(|(_, patterns)| *patterns))
        .chain(operations::COMMANDS.iter().flat_map(|(_, patterns)| *patterns))
        .chain(operations::PEERS.iter().flat_map(|(_, patterns)| *patterns));
    let unused: Vec<_> = patterns.filter(|pattern| !page.has(&any_of(&[pattern]))).collect();
    assert!(unused.is_empty(), "{unused:#?}");
}

#[test]
fn a_refused_connection_means_what_its_peer_makes_it_mean() {
    for (url, class) in [
        ("https://10.96.0.1:443/api/v1/pods", Class::ApiServerUnavailable),
        ("http://localhost:8080/api/v1/pods", Class::ClusterAccess),
        ("https://policy-webhook.ops.svc:443/validate", Class::WebhookUnavailable),
        ("https://registry.example.org/v2/shop/web/manifests/1", Class::ImageUnavailable),
        ("https://charts.example.org/index.yaml", Class::ChartUnavailable),
        ("http://orders.shop.svc:8080/list", Class::ServiceUnreachable),
        ("http://localhost:8080/api/orders", Class::Unknown),
        ("postgres://192.0.2.7:5432/orders", Class::Unknown),
    ] {
        let text = format!("Error: Get \"{url}\": connect: connection refused");
        assert_eq!(read(Source::Log, &text).class(), class, "{url}");
    }
}

#[test]
fn a_stored_reading_gives_the_facts_of_the_unmasked_text_and_none_of_its_words() {
    let text = "applying\nError: secret \"hunter22\" not found\n";
    let masked = text.replace("hunter22", "[masked]").replace("found", "[masked]");
    let mut readings = Readings::default();
    readings.keep(Source::Log, text, &masked);
    let stored = serde_json::to_string(&readings).unwrap();
    assert!(!stored.contains("hunter22"));
    assert_eq!(read(Source::Log, &masked).class(), Class::Unknown);

    let error = serde_json::from_str::<Readings>(&stored).unwrap().read(Source::Log, &masked).deciding.unwrap();
    assert_eq!((error.fact.class, &*error.text), (Class::ConfigMissing, masked.lines().last().unwrap()));
}
