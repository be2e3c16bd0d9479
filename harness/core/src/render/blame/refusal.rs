//! An object that the API server can read, and refuses.

use std::sync::LazyLock;

use regex::Regex;

use super::{Blame, has, is_supplied, key_has};
use crate::evidence::Object;
use crate::render::Plan;
use crate::render::case::{Case, Choice, Origin};
use crate::render::path::{split, visit};
use crate::render::symptom::Symptom;

impl Plan {
    pub(super) fn blame_for_refusal(&self, symptom: &Symptom, case: &Case) -> Blame {
        static NAMED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?:Not found: |Duplicate value: |repeats )"?([^" ,]*)"#).unwrap());
        let mut choices = case.choices().iter();
        if symptom.message.contains("`selector` does not match template `labels`") {
            let is_asked_for = choices.any(|choice| choice.is_guess() && key_has(choice, "selector match"));
            return if is_asked_for { Blame::Ours } else { Blame::ChartIfWellFormed };
        }
        if let Some(named) = NAMED.captures(&symptom.message) {
            return self.blame_for_name(&named[1], case);
        }
        // Any other rule may be about a value of ours, which cannot be told from outside.
        let is_ours = |choice: &Choice| {
            choice.origin != Origin::Chart || symptom.object.as_ref().is_some_and(|object| is_passed_on(choice, object))
        };
        if choices.any(is_ours) { Blame::Ours } else { Blame::Chart }
    }

    /// For a volume, a port or a variable that is missing, or is there twice.
    fn blame_for_name(&self, name: &str, case: &Case) -> Blame {
        let moves_number = has(case, Origin::Number) || has(case, Origin::Flag);
        if name.is_empty()
            || name.starts_with('{')
            || is_supplied(case, name)
            || moves_number
            || self.replaces_entries(case)
        {
            Blame::Ours
        } else if case.choices().iter().any(|choice| choice.is_guess() && !choice.value.is_string()) {
            Blame::Doubtful
        } else {
            Blame::Chart
        }
    }
}

/// Whether a word or a switch arrives unchanged. If it does not go with what is beside it, that is the caller's choice.
fn is_passed_on(choice: &Choice, object: &Object) -> bool {
    let mut is_there = false;
    visit(object, &mut String::new(), &mut |at, value| {
        let is_same_field = value.is_string() || split(at).1.eq_ignore_ascii_case(choice.path.last_key());
        is_there |= *value == choice.value && is_same_field && at != "/kind" && !at.contains("/labels/");
    });
    is_there && choice.path.surrounding().is_none()
}
