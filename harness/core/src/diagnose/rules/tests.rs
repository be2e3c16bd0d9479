use std::fmt::Write;

use strum::VariantArray;

use super::RULES;
use super::wording::{advice, any_of};
use crate::diagnose::Class;

#[test]
fn every_class_has_one_complete_rule() {
    let classes: Vec<Class> = RULES.iter().map(|rule| rule.class).collect();
    assert_eq!(classes, Class::VARIANTS);
    for rule in RULES {
        assert!([rule.meaning, rule.summary, rule.advice].iter().all(|text| !text.is_empty()), "{}", rule.class);
    }
}

#[test]
fn every_pattern_compiles_and_needs_some_text() {
    for rule in RULES {
        let particular: Vec<&str> = rule.advice_when.iter().map(|(pattern, _)| *pattern).collect();
        for patterns in [rule.says, rule.hints, rule.unless, rule.cleared_by, &particular] {
            assert!(!any_of(patterns).is_match(b"\nall is well\n"), "{}: {patterns:?}", rule.class);
        }
    }
}

#[test]
fn no_class_outranks_itself_however_indirectly() {
    for &start in Class::VARIANTS {
        let mut below = start.rule().outranks.to_vec();
        for _ in Class::VARIANTS {
            assert!(!below.contains(&start), "{start}");
            below = Class::VARIANTS.iter().copied().filter(|&c| below.iter().any(|above| above.outranks(c))).collect();
        }
    }
}

#[test]
fn advice_follows_the_evidence() {
    assert!(advice(Class::ImagePullSlow, "429 Too Many Requests").contains("mirror"));
    assert!(advice(Class::ImagePullSlow, "context canceled").contains("cold pull"));
}

fn manual() -> String {
    let mut page = String::from(
        "# Failure classes\n\n\
         <!-- Written from harness/src/diagnose/rules/table.rs by `UNKIND_BLESS=1 cargo test --lib diagnose`. -->\n\n\
         Each failure gets one class: the deepest cause that the evidence ties to what failed. Other classes that fit \
         the same failure are listed as its symptoms. [explain.md](explain.md) says how the evidence is weighed.\n",
    );
    let sections = [
        (false, "Causes", "When two fit the same object or message, the one that outranks the other is the class."),
        (true, "Symptoms", "One of these is the class only when no cause shows. The earlier one wins."),
    ];
    for (symptom, title, lead) in sections {
        write!(page, "\n## {title}\n\n{lead}\n").unwrap();
        for rule in RULES.iter().filter(|rule| rule.symptom == symptom) {
            write!(page, "\n### {}\n\n{}\n\n- Fix: {}\n", rule.class, rule.meaning, rule.advice).unwrap();
            if !rule.outranks.is_empty() {
                let names: Vec<String> = rule.outranks.iter().map(|class| format!("`{class}`")).collect();
                writeln!(page, "- Outranks: {}.", names.join(", ")).unwrap();
            }
        }
    }
    page
}

#[test]
fn the_manual_lists_the_classes_as_the_table_has_them() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/classes.md");
    if std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("Cargo.toml.orig").exists() {
        return eprintln!("skipped: the published package holds no manual");
    }
    if std::env::var_os("UNKIND_BLESS").is_some() {
        std::fs::write(path, manual()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == manual(), "docs/classes.md is stale: rerun with UNKIND_BLESS=1");
}
