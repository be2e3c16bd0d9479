//! Good values that templates often get wrong, chosen by where a made-up one has landed.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::RenderPlan;
use super::case::{Choice, Form, MARKER, Origin, marker};
use super::checks::CaseOutcome;
use super::path::{PathStep, ValuePath, is_listed, split, words};
use super::template::Use;
use crate::evidence::Object;

/// Text that is all digits now and then, as a short commit hash is.
const OFTEN_DIGITS: &str = "password id version tag";
const SHARES: &str = "maxUnavailable minAvailable maxSurge";

fn is_often_digits(path: &ValuePath) -> bool {
    words(path.last_key()).last().is_some_and(|word| is_listed(OFTEN_DIGITS, word))
}

/// Whether the field takes any text, and nothing but text.
pub(super) fn is_free_text(pointer: &str) -> bool {
    static FREE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"/\d+/value$|/(annotations|labels|data|stringData|nodeSelector)/[^/]+$|/(args|command)/\d+$")
            .unwrap()
    });
    FREE.is_match(pointer)
}

fn is_host(pointer: &str) -> bool {
    static HOST: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^/spec/(rules/\d+/host|(tls/\d+/hosts|hostnames|dnsNames)/\d+)$").unwrap());
    HOST.is_match(pointer)
}

impl RenderPlan {
    /// What to try in place of a subject that has worked.
    pub(super) fn awkward_values(&self, subject: &Choice, outcome: &CaseOutcome) -> Vec<Choice> {
        let path = &subject.path;
        let [first, second, first_text] = [0, 1, 2].map(|nth| marker(path, nth));
        let lands = |text: &str, is_place: &dyn Fn(&str) -> bool| {
            let places = outcome.places_of(text);
            places.iter().any(|(_, object, at)| is_place(at) && object.pointer(at).is_some_and(|value| value == text))
        };
        let entry = path.join(PathStep::Each);
        let is_taken_apart = self.usage.at(&entry).iter().any(|read| read.how.takes_all());
        // The name of a release may become a host too.
        let names_host = words(path.last_key()).iter().any(|word| is_listed("host hosts hostname hostnames dns", word));
        let mut values = Vec::new();
        let mut add = |is_apt: bool, value: Value| values.extend(is_apt.then_some(value));
        match subject.origin {
            Origin::MadeUp(Form::Map) if is_taken_apart => {
                // A variable that the chart names has a meaning, which may rule out a number.
                let is_ours = |(_, object, at): &(_, &Object, String)| {
                    let (parent, key) = split(at);
                    MARKER.is_match(key) || MARKER.is_match(object.text(&format!("{parent}/name")))
                };
                let is_named_by_us = outcome.places_of(&first_text).iter().any(is_ours);
                add(is_named_by_us && lands(&first_text, &is_free_text), json!({&first: "true", &second: "8080"}));
                add(lands(&first_text, &|at| at.contains("/annotations/")), json!({&first: r#"{"a": "b"}"#}));
                // The entries of a ConfigMap are often whole files.
                let is_short_text =
                    |at: &str| is_free_text(at) && !at.starts_with("/data/") && !at.starts_with("/stringData/");
                add(
                    self.is_taken_for_text(&entry) && lands(&first_text, &is_short_text),
                    json!({&first: true, &second: 8080}),
                );
            }
            Origin::MadeUp(Form::List) if is_taken_apart => {
                add(lands(&first, &is_free_text), json!([first, "8080"]));
                add(names_host && lands(&first, &is_host), json!(["*.example.com"]));
            }
            Origin::MadeUp(Form::Word) if !self.is_dumped(path) => {
                let is_constant =
                    self.default_of(path).as_str().is_some_and(|text| text.starts_with(char::is_uppercase));
                let may_be_digits =
                    (is_often_digits(path) && !is_constant) || (path.has_each() && path.last_key() == "value");
                add(may_be_digits && lands(&first, &is_free_text), json!("8080"));
                add(may_be_digits && !path.has_each() && self.is_taken_for_text(path), json!(8080));
                add(names_host && lands(&first, &is_host), json!("*.example.com"));
                add(lands(&first, &|at| at == "/spec/schedule"), json!("*/5 * * * *"));
            }
            Origin::Number | Origin::MadeUp(Form::Number) => {
                let arrives = outcome
                    .changes
                    .iter()
                    .any(|change| change.after == subject.value && is_listed(SHARES, change.key()));
                add(arrives && self.is_passed_to(path, &["int", "int64"]), json!("25%"));
            }
            _ => {}
        }
        values.into_iter().map(|value| Choice::new(path, value, Origin::Awkward)).collect()
    }

    /// Whether it is given to a function that may take nothing but a string.
    fn is_taken_for_text(&self, path: &ValuePath) -> bool {
        let functions = "tpl printf b64enc trunc trimSuffix trimPrefix replace semverCompare lower upper";
        let is_strict = |how: &Use| matches!(how, Use::Passed(function) if is_listed(functions, function));
        self.usage.at(path).iter().any(|read| is_strict(&read.how))
    }
}
