//! A field that its type does not have, or that holds another type.

use serde_json::Value;

use super::{Blame, holds, is_supplied};
use crate::render::Plan;
use crate::render::case::{Case, Choice, MARKER, Origin};
use crate::render::condition::spelling;
use crate::render::path::{is_listed, split, visit, words};
use crate::render::symptom::Symptom;

impl Plan {
    /// It is the chart's if the chart wrote its name.
    pub(super) fn blame_for_field(&self, symptom: &Symptom, case: &Case) -> Blame {
        let key = split(&symptom.field).1.replace("~1", "/");
        let mut files =
            self.chart.templates.iter().filter(|file| !file.is_rendered() || file.path() == symptom.id.template);
        let adds_it = |choice: &Choice| {
            choice.path.keys().any(|own| own == key) && choice.path.find(&self.chart.values).is_none()
        };
        let is_from_example = |choice: &Choice| choice.origin == Origin::Example && holds(&choice.value, &key);
        if !MARKER.is_match(&key) && case.choices().iter().any(is_from_example) {
            Blame::Doubtful
        } else if is_supplied(case, &key)
            || (case.choices().iter().any(adds_it) && !files.any(|file| file.source.contains(&format!("{key}:"))))
        {
            Blame::Ours
        } else {
            Blame::ChartIfWellFormed
        }
    }
}

/// It is ours if it arrives as we wrote it, and the chart's if that made something else of it.
pub fn blame_for_type(symptom: &Symptom, case: &Case) -> Blame {
    let Some(object) = &symptom.object else { return if case.is_guess() { Blame::Ours } else { Blame::Chart } };
    let value = object.pointer(&symptom.field).unwrap_or(&Value::Null);
    if let Some(awkward) = case.choices().iter().find(|choice| choice.origin == Origin::Awkward) {
        return if *value == true || *value == 8080 { blame_for_unquoted(awkward) } else { Blame::Ours };
    }
    let is_placeholder = value.as_str().is_some_and(|text| text.starts_with('<') && text.ends_with('>'));
    let mut is_passed_on =
        case.is_guess() && !value.is_array() && !value.is_object() && is_supplied(case, &spelling(value));
    for choice in case.choices().iter().filter(|choice| choice.is_guess()) {
        visit(&choice.value, &mut String::new(), &mut |_, part| is_passed_on |= part == value);
    }
    if is_placeholder || is_passed_on { Blame::Ours } else { Blame::ChartIfWellFormed }
}

/// Users' own entries do hold numbers. A single value seldom does, unless it is of some kinds.
fn blame_for_unquoted(awkward: &Choice) -> Blame {
    if awkward.value.is_object() || awkward.path.has_each() {
        Blame::Chart
    } else if words(awkward.path.last_key()).last().is_some_and(|word| is_listed("password id version", word)) {
        Blame::Doubtful
    } else {
        Blame::Ours
    }
}
