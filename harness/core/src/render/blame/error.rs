//! A template that fails.

use std::sync::LazyLock;

use regex::Regex;

use super::Blame;
use crate::render::Plan;
use crate::render::case::{Case, Choice, MARKER};
use crate::render::symptom::Symptom;

/// Whether no value could have caused it: a wrong scope, a wrong name, or a wrong call.
pub fn is_always_wrong(symptom: &Symptom) -> bool {
    static WRONG: LazyLock<Regex> = LazyLock::new(|| {
        let causes = [
            r"can't evaluate field (Values|Release|Chart|Capabilities|Files|Template) in type",
            r"at <\$?\.(Release|Chart|Capabilities|Template)\.[\w.]+>: nil pointer",
            r#"no template "|" not defined|wrong number of args|can't give argument to non-function"#,
        ];
        Regex::new(&causes.join("|")).unwrap()
    });
    static NIL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"at <\$?\.Values\.(\w+)[\w.]*>: nil pointer evaluating interface \{\}\.(\w+)").unwrap()
    });
    let message = &symptom.message;
    let lacks_all_values = NIL.captures(message).is_some_and(|found| found[1] == found[2]);
    !MARKER.is_match(message) && (lacks_all_values || (WRONG.is_match(message) && !is_in_text(symptom)))
}

/// In text that was given to `tpl`, which is a default that its user may well replace.
fn is_in_text(symptom: &Symptom) -> bool {
    symptom.excerpt == "tpl"
}

impl Plan {
    pub(super) fn blame_for_error(&self, symptom: &Symptom, case: &Case) -> Blame {
        let is_as_declared = |choice: &Choice| {
            let default = self.default_of(&choice.path);
            (default.is_array() && choice.value.is_array()) || (default.is_object() && choice.value.is_object())
        };
        let mut guesses = case.choices().iter().filter(|choice| choice.is_guess());
        if case.choices().iter().any(|choice| choice.value == 0) {
            Blame::Ours
        } else if !case.is_guess() {
            if is_in_text(symptom) { Blame::Doubtful } else { Blame::Chart }
        } else if symptom.message.contains("wrong type for value") && guesses.all(is_as_declared) {
            Blame::Doubtful
        } else {
            Blame::Ours
        }
    }
}
