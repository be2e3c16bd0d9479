//! An object that the API server can read, and refuses.

use std::sync::LazyLock;

use regex::Regex;

use super::{Whose, has, is_supplied, key_has};
use crate::evidence::Object;
use crate::render::RenderPlan;
use crate::render::case::{Case, Choice, Form, MARKER, Origin};
use crate::render::path::{is_truthy, split, visit};
use crate::render::symptom::Symptom;

impl RenderPlan {
    pub(super) fn blame_for_refusal(&self, symptom: &Symptom, case: &Case) -> Whose {
        static NAMED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?:Not found: |Duplicate value: |repeats )"?([^" ,]*)"#).unwrap());
        let mut choices = case.choices().iter();
        if symptom.message.contains("`selector` does not match template `labels`") {
            let is_asked_for = choices.any(|choice| choice.is_guess() && key_has(choice, "selector match"));
            return if is_asked_for { Whose::Ours } else { Whose::ChartIfWellFormed };
        }
        if let Some(named) = NAMED.captures(&symptom.message) {
            return self.blame_for_name(&named[1], case);
        }
        let Some(object) = &symptom.object else { return Whose::Ours };
        if symptom.field == "/apiVersion" {
            // With no cluster, Helm does not tell a template all that one would.
            let is_written_out = self.chart.template(&symptom.id.template).is_some_and(|id| {
                let source = &self.chart.templates[id].source;
                source.contains(object.text("/apiVersion"))
                    && source.matches("apiVersion:").count() == source.matches("\nkind:").count()
                    && !source.contains("Capabilities")
            });
            return if is_written_out { Whose::Doubtful } else { Whose::Ours };
        }
        // Any other rule may be about a value of ours. A made-up one that is nowhere near has only opened a branch.
        let is_ours = |choice: &Choice| match choice.origin {
            // Another word for one field of an entry may not go with its other fields.
            _ if choice.path.has_each() && choice.value.is_string() => true,
            Origin::Chart => is_passed_on(choice, object),
            // A default may have a form, such as `host:port`, that the template takes apart.
            _ if is_truthy(self.default_of(&choice.path)) || symptom.message.contains("Invalid value: 0") => true,
            _ if object.pointer(&symptom.field) == Some(&choice.value) => true,
            Origin::MadeUp(Form::Word | Form::Map | Form::List) => is_near_a_guess(symptom, object),
            _ => true,
        };
        if choices.any(is_ours) {
            Whose::Ours
        } else if !case.choices().is_empty() && self.is_default_passed_on(symptom, object) {
            Whose::Doubtful
        } else {
            Whose::ChartIfWellFormed
        }
    }

    /// Whether the refused field holds the default of a value of its own name, which the user can change to match.
    fn is_default_passed_on(&self, symptom: &Symptom, object: &Object) -> bool {
        let Some(refused) = object.pointer(&symptom.field).filter(|value| is_truthy(value)) else { return false };
        let is_read = |path| {
            self.usage.at(path).iter().any(|read| self.chart.templates[read.template].path() == symptom.id.template)
        };
        let leaves = self.chart.declared_leaves();
        leaves
            .iter()
            .any(|path| path.last_key() == split(&symptom.field).1 && self.default_of(path) == refused && is_read(path))
    }

    /// For a volume, a port or a variable that is missing, or is there twice.
    fn blame_for_name(&self, name: &str, case: &Case) -> Whose {
        let moves_number = has(case, Origin::Number) || has(case, Origin::Flag);
        if name.is_empty()
            || name.starts_with('{')
            || is_supplied(case, name)
            || moves_number
            || case.choices().iter().any(|choice| choice.is_guess() && choice.value.get("name").is_some())
            || self.replaces_entries(case)
        {
            Whose::Ours
        } else if case.choices().iter().any(|choice| choice.is_guess() && !choice.value.is_string()) {
            Whose::Doubtful
        } else {
            Whose::Chart
        }
    }
}

/// Whether anything made up is in the refused field, or beside it.
fn is_near_a_guess(symptom: &Symptom, object: &Object) -> bool {
    let mut outwards = std::iter::successors(Some(split(&symptom.field).0), |at| (!at.is_empty()).then(|| split(at).0));
    let around = outwards.find_map(|at| object.pointer(at));
    MARKER.is_match(&symptom.message) || around.is_none_or(|around| MARKER.is_match(&around.to_string()))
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
