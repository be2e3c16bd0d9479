//! Each alternative of each wording is left out in turn, and some text must then be told differently.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use regex::bytes::Regex;

use super::tuned_on;
use crate::diagnose::{Diagnosis, diagnose_log};
use crate::facts::wording::compile;
use crate::facts::{LastLine, TextSource, excerpt, plain, read, statement};

thread_local! {
    /// The wordings that this thread has used, while it collects them.
    static USED: RefCell<Option<BTreeSet<String>>> = const { RefCell::new(None) };
    /// A wording, and what this thread uses in its place.
    static REPLACED: Cell<Option<(&'static str, &'static Regex)>> = const { Cell::new(None) };
}

pub fn stand_in(wording: &Regex) -> Option<&'static Regex> {
    USED.with_borrow_mut(|used| used.as_mut().map(|used| used.insert(wording.as_str().into())));
    REPLACED.get().filter(|(replaced, _)| *replaced == wording.as_str()).map(|(_, shortened)| shortened)
}

/// Splits at each `|` that is in no group or class.
fn alternatives(wording: &str) -> Vec<&str> {
    let (mut parts, mut start, mut depth, mut in_class, mut escaped) = (Vec::new(), 0, 0, false, false);
    for (at, letter) in wording.char_indices() {
        match letter {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '[' | ']' => in_class = letter == '[',
            _ if in_class => {}
            '(' => depth += 1,
            ')' => depth -= 1,
            '|' if depth == 0 => parts.push(&wording[std::mem::replace(&mut start, at + 1)..at]),
            _ => {}
        }
    }
    parts.push(&wording[start..]);
    parts
}

/// What a user is told of a text, and what a live run takes from it besides.
fn told(text: &str) -> String {
    let diagnosis = diagnose_log(text.as_bytes()).unwrap();
    let of_a_node = read(TextSource::Node, text);
    let grave: Vec<_> = of_a_node.of_the_machine.iter().filter(|_| text.contains("kubelet[")).collect();
    let ending =
        of_a_node.ending.as_ref().map(|LastLine { complains, is_about_a_request, could_not_connect, .. }| {
            [complains, is_about_a_request, could_not_connect]
        });
    let Diagnosis { class, confidence, advice, symptoms, fingerprint, .. } = diagnosis;
    let of_a_run = (ending, of_a_node.rolled_back, grave.len());
    format!("{class} {confidence:?} {advice} {symptoms:?} {fingerprint} {of_a_run:?}")
}

/// A text in each form that a wording may see.
fn forms(text: &str) -> String {
    let statements = statement::statements(&excerpt::read(text.as_bytes()).unwrap().failure);
    let forms = statements.into_iter().flat_map(|statement| [plain(&statement.text), statement.text]);
    forms.chain([text.to_owned()]).collect::<Vec<_>>().join("\n")
}

#[test]
fn every_alternative_of_every_wording_is_needed_by_some_text() {
    USED.set(Some(BTreeSet::new()));
    let texts: Vec<_> = tuned_on().into_iter().map(|labelled| labelled.text).collect();
    let cases: Vec<_> = texts.iter().map(|text| (text, forms(text), told(text))).collect();
    let (mut count, mut needless) = (0, Vec::new());
    for wording in USED.take().unwrap() {
        let wording: &'static str = wording.leak();
        let all = alternatives(wording);
        for (index, alternative) in all.iter().enumerate() {
            // The last matches nothing, and stands alone for a wording of one alternative.
            let others = [&all[..index], &all[index + 1..], &[r"\b\B"]].concat().join("|");
            REPLACED.set(Some((wording, Box::leak(Box::new(compile(&others))))));
            // Some wordings see only the start of a statement.
            let pattern = compile(alternative.strip_suffix('$').unwrap_or(alternative));
            let mut matching = cases.iter().filter(|(_, forms, _)| pattern.is_match(forms.as_bytes()));
            if !matching.any(|(text, _, before)| told(text) != *before) {
                needless.push(format!("{alternative}    (beside {})", all[0]));
            }
            count += 1;
        }
    }
    REPLACED.set(None);
    println!("{count} alternatives");
    assert!(count > 500, "the wordings were not collected");
    assert!(needless.is_empty(), "delete these, or add a text that needs each:\n{}", needless.join("\n"));
}

#[test]
fn a_bar_in_a_group_or_a_class_or_after_a_backslash_parts_nothing() {
    assert_eq!(alternatives(r"a(b|c)|[(|\]]\||\(d"), ["a(b|c)", r"[(|\]]\|", r"\(d"]);
}
