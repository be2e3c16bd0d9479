//! The labelled texts in this folder, and the tables against them.

pub mod alternatives;

use super::{Name, Readings, TextSource, read};
use crate::class::Class;
use crate::diagnose::diagnose_log;

const MESSAGES: &str = include_str!("messages.txt");
const CAUSES: &str = include_str!("causes.txt");
const MISSED: &str = include_str!("missed.txt");
const REPORTS: &str = include_str!("reports.txt");
const HELD_OUT: &str = include_str!("held-out.txt");

pub struct Labelled {
    pub class: Class,
    pub name: String,
    pub text: String,
    /// Words that its advice must have, or after a `!` must not.
    pub advice: Vec<String>,
}

/// Each starts at a line `== class name`.
fn reports(file: &str) -> Vec<Labelled> {
    let parse = |report: &str| {
        let (title, text) = report.split_once('\n').unwrap();
        let (class, name) = title.split_once(' ').unwrap();
        Labelled { class: class.parse().unwrap(), name: name.into(), text: text.into(), advice: Vec::new() }
    };
    file.split("\n== ").skip(1).map(parse).collect()
}

/// Each is one line: `class  text`, and any number of `  => words of its advice`.
fn messages(file: &str) -> Vec<Labelled> {
    let parse = |line: &str| {
        let (class, rest) = line.split_once("  ").unwrap();
        let mut parts = rest.split("  => ").map(String::from);
        let name = parts.next().unwrap();
        let text = name.replace("\\n", "\n").replace("[30 lines]", &"Tidying up.\n".repeat(30));
        Labelled { class: class.parse().unwrap(), text, name, advice: parts.collect() }
    };
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(parse).collect()
}

fn tuned_on() -> Vec<Labelled> {
    [reports(MISSED), reports(REPORTS), messages(MESSAGES), messages(CAUSES)].into_iter().flatten().collect()
}

/// The texts that get another class, each with that class.
fn misses(texts: &[Labelled]) -> Vec<(Class, String)> {
    let miss = |labelled: &Labelled| {
        let class = read(TextSource::Log, &labelled.text).class();
        (class != labelled.class).then(|| (class, format!("{} is {}", labelled.name, labelled.class)))
    };
    texts.iter().filter_map(miss).collect()
}

#[test]
fn every_text_that_the_rules_were_tuned_on_gets_its_class() {
    let misses = misses(&tuned_on());
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn advice_follows_the_cause_and_names_what_the_text_names() {
    let mut wrong = Vec::new();
    for Labelled { name, text, advice: expected, .. } in messages(CAUSES) {
        let advice = diagnose_log(text.as_bytes()).unwrap().advice;
        let holds = |words: &String| match words.strip_prefix('!') {
            Some(unwanted) => !advice.contains(unwanted),
            None => advice.contains(words),
        };
        if expected.is_empty() || !expected.iter().all(holds) {
            wrong.push(format!("{name}\n  wants {expected:?}\n  gets {advice}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_word_that_a_shell_would_run_or_take_for_a_flag_is_no_name() {
    let namespace = |name: &str| Name::Namespace.within(&format!("namespaces \"{name}\" not found")).map(String::from);
    assert_eq!(namespace("shop").as_deref(), Some("shop"));
    for name in ["$(reboot)", "a;reboot", "`reboot`", "a|b", "--all", "[masked]", "é", ""] {
        assert_eq!(namespace(name), None, "{name}");
    }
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
        assert_eq!(read(TextSource::Log, &text).class(), class, "{url}");
    }
}

#[test]
fn a_stored_reading_gives_the_facts_of_the_unmasked_text_and_none_of_its_words() {
    let text = "applying\nError: secret \"hunter22\" not found\n";
    let masked = text.replace("hunter22", "[masked]").replace("found", "[masked]");
    let mut readings = Readings::default();
    readings.keep(TextSource::Log, text, &masked);
    let stored = serde_json::to_string(&readings).unwrap();
    assert!(!stored.contains("hunter22"));
    assert_eq!(read(TextSource::Log, &masked).class(), Class::Unknown);

    let error = serde_json::from_str::<Readings>(&stored).unwrap().read(TextSource::Log, &masked).deciding.unwrap();
    assert_eq!((error.fact.class, &*error.text), (Class::ConfigMissing, masked.lines().last().unwrap()));
}
