//! The conventions for custom resources, measured on labelled objects that are kept outside the repository.
//!
//! The rules are lists of words and of fields. To leave a project out, its objects are judged with each word blanked
//! that no other project's objects have, so that no rule can help which only that project could have taught.

use std::collections::{BTreeMap, BTreeSet};

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;
use unkind_core::diagnose::diagnose_dump;
use unkind_core::evidence::Object;
use unkind_core::health::is_custom;

#[derive(Deserialize)]
struct Case {
    id: String,
    health: String,
    object: Object,
}

impl Case {
    /// The domain of its API group. One project may have many groups, and they are left out together.
    fn project(&self) -> &str {
        let group = self.object.group();
        group.rmatch_indices('.').nth(1).map_or(group, |(at, _)| &group[at + 1..])
    }
}

/// The value with each word of its keys and strings replaced.
fn reworded(value: &Value, replace: &mut impl FnMut(&str) -> String) -> Value {
    static WORD: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| Regex::new("[A-Z]?[a-z]+|[A-Z]+").unwrap());
    let text = |text: &str, replace: &mut dyn FnMut(&str) -> String| {
        WORD.replace_all(text, |word: &Captures| replace(&word[0])).into_owned()
    };
    match value {
        Value::String(string) => text(string, replace).into(),
        Value::Array(items) => items.iter().map(|item| reworded(item, replace)).collect(),
        Value::Object(fields) => {
            Value::Object(fields.iter().map(|(key, field)| (text(key, replace), reworded(field, replace))).collect())
        }
        other => other.clone(),
    }
}

/// Each case's object, as it is to rules that never saw its project.
fn as_if_left_out(cases: &[Case]) -> Vec<Object> {
    let mut users: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for case in cases {
        reworded(&case.object["status"], &mut |word| {
            users.entry(word.to_lowercase()).or_default().insert(case.project());
            word.into()
        });
    }
    // A blanked word keeps its letters, so that keys stay apart, and its -ing, which is grammar.
    let mut blank = |word: &str| match users[&word.to_lowercase()].len() {
        1 => format!("{}zz{}", &word[..1], &word[1..]),
        _ => word.into(),
    };
    let left_out = |case: &Case| {
        let mut object = Value::clone(&case.object);
        object["status"] = reworded(&case.object["status"], &mut blank);
        object.into()
    };
    cases.iter().map(left_out).collect()
}

#[test]
#[ignore = "needs UNKIND_CUSTOM_RESOURCES"]
fn outside_custom_resources_are_judged_as_their_authors_labelled_them_with_each_project_left_out() {
    let path = std::env::var("UNKIND_CUSTOM_RESOURCES").expect("UNKIND_CUSTOM_RESOURCES names a JSON Lines file");
    let text = std::fs::read_to_string(path).unwrap();
    let mut cases: Vec<Case> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    cases.retain(|case| is_custom(&case.object));
    let objects = as_if_left_out(&cases);
    println!("{} projects", cases.iter().map(Case::project).collect::<BTreeSet<_>>().len());
    // The shares that fail and that warn. Each object is judged alone, without its CRD.
    let shares = |health: &str| {
        let (mut all, mut fail, mut warn) = (0.0, 0.0, 0.0);
        for (case, object) in cases.iter().zip(&objects).filter(|(case, _)| case.health == health) {
            all += 1.0;
            let Some(listed) = diagnose_dump(std::slice::from_ref(object)).unhealthy.pop() else { continue };
            *(if listed.fails { &mut fail } else { &mut warn }) += 1.0;
            if health == "Healthy" {
                println!("{} {}", case.id, listed.message);
            }
        }
        println!("{health}: of {all}, {fail} fail and {warn} warn");
        (fail / all, warn / all)
    };
    let [degraded, _, healthy] = ["Degraded", "Progressing", "Healthy"].map(shares);
    assert!(degraded.0 + degraded.1 >= 0.7);
    assert!(healthy.0 <= 0.01 && healthy.0 + healthy.1 <= 0.03);
}
