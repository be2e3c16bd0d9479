//! A field that its type does not have, or that holds another type.

use serde_json::Value;

use super::{Whose, holds, is_supplied};
use crate::render::RenderPlan;
use crate::render::awkward::is_free_text;
use crate::render::case::{Case, Choice, MARKER, Origin};
use crate::render::condition::spelling;
use crate::render::path::{split, visit};
use crate::render::symptom::Symptom;

impl RenderPlan {
    /// It is the chart's if the chart wrote its name.
    pub(super) fn blame_for_field(&self, symptom: &Symptom, case: &Case) -> Whose {
        let key = split(&symptom.field).1.replace("~1", "/");
        let adds_it = |choice: &Choice| {
            choice.path.keys().any(|own| own == key) && choice.path.find(&self.chart.values).is_none()
        };
        let is_from_example = |choice: &Choice| choice.origin == Origin::Example && holds(&choice.value, &key);
        if !MARKER.is_match(&key) && case.choices().iter().any(is_from_example) {
            Whose::Doubtful
        } else if is_supplied(case, &key) || (case.choices().iter().any(adds_it) && !self.writes_key(symptom, &key)) {
            Whose::Ours
        } else {
            Whose::ChartIfWellFormed
        }
    }
}

/// It is ours if it arrives as we wrote it, and the chart's if that made something else of it.
pub fn blame_for_type(symptom: &Symptom, case: &Case) -> Whose {
    let Some(object) = &symptom.object else { return if case.is_guess() { Whose::Ours } else { Whose::Chart } };
    let value = object.pointer(&symptom.field).unwrap_or(&Value::Null);
    let is_named_as_field = |choice: &Choice| {
        choice.value == true && choice.path.last_key().to_lowercase().ends_with(&split(&symptom.field).1.to_lowercase())
    };
    if let Some(awkward) = case.choices().iter().find(|choice| choice.origin == Origin::Awkward) {
        let is_retyped = *value == true || *value == 8080 || (value.is_object() && is_free_text(&symptom.field));
        return if is_retyped { blame_for_unquoted(awkward) } else { Whose::Ours };
    }
    // `false` often stands for "not set", where the value is a number or a name.
    if *value == true && !is_free_text(&symptom.field) && case.choices().iter().any(is_named_as_field) {
        return Whose::Ours;
    }
    let is_placeholder = value.as_str().is_some_and(|text| text.starts_with('<') && text.ends_with('>'));
    let mut is_passed_on =
        case.is_guess() && !value.is_array() && !value.is_object() && is_supplied(case, &spelling(value));
    for choice in case.choices().iter().filter(|choice| choice.is_guess()) {
        visit(&choice.value, &mut String::new(), &mut |_, part| is_passed_on |= part == value);
    }
    if is_placeholder || is_passed_on { Whose::Ours } else { Whose::ChartIfWellFormed }
}

/// Users' own labels and variables do hold numbers. An argument or a single value seldom is one.
fn blame_for_unquoted(awkward: &Choice) -> Whose {
    let is_entry = awkward.value.is_object() || (awkward.path.has_each() && awkward.path.last_key() == "value");
    if is_entry { Whose::Chart } else { Whose::Doubtful }
}
