//! A template that fails.

use std::sync::LazyLock;

use regex::Regex;

use super::Whose;
use crate::render::RenderPlan;
use crate::render::case::{Case, Choice, MARKER, Origin};
use crate::render::path::ValuePath;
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

fn read_of_missing_section(symptom: &Symptom) -> Option<ValuePath> {
    static NIL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"at <\$?\.Values\.([\w.]+)>: nil pointer").unwrap());
    NIL.captures(&symptom.message).map(|found| ValuePath::dotted(&found[1]))
}

impl RenderPlan {
    pub(super) fn blame_for_error(&self, symptom: &Symptom, case: &Case) -> Whose {
        let is_as_declared = |choice: &Choice| {
            let default = self.default_of(&choice.path);
            choice.origin == Origin::Awkward
                || (default.is_array() && choice.value.is_array())
                || (default.is_object() && choice.value.is_object())
        };
        let mut guesses = case.choices().iter().filter(|choice| choice.is_guess());
        if case.choices().iter().any(|choice| choice.value == 0) {
            Whose::Ours
        } else if !case.is_guess() {
            // A function was given nothing, most often for want of the values that go with a switch.
            let lacks_value = symptom.message.ends_with("invalid value; expected string") && !case.choices().is_empty();
            if is_in_text(symptom) || lacks_value { Whose::Doubtful } else { Whose::Chart }
        } else if let Some(read) = read_of_missing_section(symptom) {
            // What is beside a guess may have to be given with it, and what is within it is for us to give.
            let blame = |guess: &Choice| match guess.path.before_each() {
                own if read.starts_with(&own) => Whose::Ours,
                own if is_in_text(symptom) || (own.0.len() > 1 && read.starts_with(&own.parent())) => Whose::Doubtful,
                _ => Whose::Chart,
            };
            guesses.map(blame).min().unwrap_or(Whose::Chart)
        } else if symptom.message.contains("wrong type for value") && guesses.all(is_as_declared) {
            Whose::Doubtful
        } else {
            Whose::Ours
        }
    }
}
