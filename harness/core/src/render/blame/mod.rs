//! Whose mistake a symptom is: the chart's, or that of the value which we gave it.

mod error;
mod field;
mod reference;
mod refusal;

pub(super) use error::is_always_wrong;

use serde_json::Value;

use super::RenderPlan;
use super::case::{Case, Choice, Form, MARKER, Origin};
use super::checks::{LABELLED_LATER, UNPLACED};
use super::path::{PathStep, Surrounding, ValuePath, entries, is_listed, is_truthy, split, words};
use super::rendering::{NOT_A_MAP, NULL};
use super::symptom::{RenderCheck, Symptom};
use crate::references::Dangling;

/// Nobody who sets these to zero or false would accept Kubernetes' default in its place.
const SURELY_MEANT: &str = "replicas automountServiceAccountToken enableServiceLinks";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Whose {
    Ours,
    Doubtful,
    /// The chart's, unless a made-up value was of the wrong shape.
    ChartIfWellFormed,
    Chart,
}

impl RenderPlan {
    pub fn blame(&self, symptom: &Symptom, case: &Case) -> Whose {
        let key = split(&symptom.field).1;
        let blame = match symptom.id.check {
            RenderCheck::Unread => return Whose::Chart,
            RenderCheck::Render if is_always_wrong(symptom) => return Whose::Chart,
            _ if self.names_a_missing_file(case) => return Whose::Ours,
            RenderCheck::Render => self.blame_for_error(symptom, case),
            RenderCheck::Garbled if ["%!", "map[", "[unkind"].iter().any(|mark| symptom.excerpt.contains(mark)) => {
                Whose::ChartIfWellFormed
            }
            RenderCheck::DuplicateKey | RenderCheck::DuplicateObject if has_alternatives(case) => Whose::Ours,
            RenderCheck::DuplicateKey
                if !MARKER.is_match(key) && (is_supplied(case, key) || self.adds_key(case, key)) =>
            {
                Whose::Ours
            }
            RenderCheck::DuplicateKey if self.replaces_entries(case) && !self.writes_key(symptom, key) => Whose::Ours,
            // Entries that are each printed as a document are the user's own objects.
            RenderCheck::Yaml if symptom.message == NOT_A_MAP && MARKER.is_match(&symptom.excerpt) => Whose::Ours,
            // It lacks another value, which may be one that every user gives.
            RenderCheck::Yaml if symptom.excerpt.trim() == NULL && case.is_guess() => Whose::Doubtful,
            RenderCheck::Yaml | RenderCheck::Spilled | RenderCheck::Lint | RenderCheck::DuplicateKey => {
                Whose::ChartIfWellFormed
            }
            RenderCheck::UnknownField => self.blame_for_field(symptom, case),
            RenderCheck::WrongType => field::blame_for_type(symptom, case),
            RenderCheck::Rejected => self.blame_for_refusal(symptom, case),
            RenderCheck::Dangling => {
                let blame =
                    symptom.dangling.as_ref().map_or(Whose::Ours, |found| self.blame_for_reference(found, case));
                let is_unmounted =
                    |found: &Dangling| found.reference.field.contains("volumes[") && !found.reference.stops_pods;
                if symptom.excerpt == LABELLED_LATER || symptom.dangling.as_deref().is_some_and(is_unmounted) {
                    blame.min(Whose::Doubtful)
                } else {
                    blame
                }
            }
            RenderCheck::DuplicateObject | RenderCheck::ClusterScoped if self.replaces_entries(case) => Whose::Ours,
            RenderCheck::DuplicateObject if case.is_guess() => Whose::Doubtful,
            RenderCheck::Lost if symptom.excerpt == "zero" && !is_listed(SURELY_MEANT, key) => Whose::Doubtful,
            RenderCheck::Namespace if symptom.excerpt == UNPLACED => Whose::Doubtful,
            RenderCheck::Garbled | RenderCheck::ClusterScoped | RenderCheck::Unstable => Whose::Doubtful,
            RenderCheck::DuplicateObject | RenderCheck::Namespace | RenderCheck::Immutable | RenderCheck::Lost => {
                Whose::Chart
            }
        };
        let has_long_name = case.surrounding(&Surrounding::ReleaseName).is_some();
        let is_unusual = case.choices().iter().any(is_unusual);
        if has(case, Origin::Blank) && blame != Whose::Chart {
            Whose::Ours
        } else if has(case, Origin::Blank) || has(case, Origin::Example) || has_long_name || is_unusual {
            blame.min(Whose::Doubtful)
        } else {
            blame
        }
    }

    /// Most values that change an immutable field are meant to. A version or a label is not.
    pub(super) fn blame_for_change(&self, symptom: &Symptom, subject: &Choice) -> Whose {
        let is_label = subject.origin == Origin::MadeUp(Form::Map) && key_has(subject, "labels");
        match subject.path.surrounding() {
            Some(Surrounding::ChartVersion | Surrounding::AppVersion) => Whose::Chart,
            None if is_label && symptom.field == "/spec/selector" && !key_has(subject, "selector match") => {
                Whose::Doubtful
            }
            _ => Whose::Ours,
        }
    }

    /// Whether the key stands in the template or a helper, and so is not made from a value.
    fn writes_key(&self, symptom: &Symptom, key: &str) -> bool {
        let mut files =
            self.chart.templates.iter().filter(|file| !file.is_rendered() || file.path() == symptom.id.template);
        files.any(|file| file.source.contains(&format!("{}:", key.replace("~1", "/"))))
    }

    /// Whether the chart takes a made-up word for the name of one of its files.
    fn names_a_missing_file(&self, case: &Case) -> bool {
        let names_file = |path: &ValuePath| self.is_passed_to(path, &["Files"]);
        let mut guesses = case.choices().iter().filter(|choice| choice.is_guess());
        guesses.any(|choice| names_file(&choice.path) || names_file(&choice.path.join(PathStep::Each)))
    }

    /// Whether the case has a key of this name that the chart does not declare, in a map that is printed whole.
    fn adds_key(&self, case: &Case, key: &str) -> bool {
        let is_added = |path: &ValuePath| path.find(&self.chart.values).is_none() && self.is_dumped(&path.parent());
        case.choices().iter().any(|choice| choice.path.last_key() == key && is_added(&choice.path))
    }

    /// Whether the case brings whole entries, or replaces or repeats those that the chart came with.
    fn replaces_entries(&self, case: &Case) -> bool {
        let replaces = |choice: &Choice| choice.is_guess() && is_truthy(self.default_of(&choice.path));
        has(case, Origin::Example) || case.choices().iter().any(replaces)
    }
}

/// A number where text is declared, or a wildcard for a chart's only host.
pub(super) fn is_unusual(choice: &Choice) -> bool {
    let is_only_host = choice.value.as_str().is_some_and(|text| text.starts_with("*.")) && !choice.path.has_each();
    choice.origin == Origin::Awkward
        && (is_only_host || choice.value.is_number() || entries(&choice.value).any(Value::is_number))
}

/// Whether it gives both a thing of the chart's own and the user's replacement for it, as nobody would.
fn has_alternatives(case: &Case) -> bool {
    let guesses = case.choices().iter().filter(|choice| choice.is_guess());
    let (outside, own): (Vec<_>, Vec<_>) = guesses.partition(|choice| key_has(choice, "existing external"));
    !outside.is_empty() && !own.is_empty()
}

fn has(case: &Case, origin: Origin) -> bool {
    case.choices().iter().any(|choice| choice.origin == origin)
}

/// Whether we wrote this text, as a key or a value.
fn is_supplied(case: &Case, text: &str) -> bool {
    MARKER.is_match(text)
        || case.choices().iter().any(|choice| choice.origin != Origin::Chart && holds(&choice.value, text))
}

/// Whether the value, or a key or a scalar within it, is spelt so.
fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::Object(map) => map.iter().any(|(key, entry)| key == text || holds(entry, text)),
        Value::Array(items) => items.iter().any(|item| holds(item, text)),
        Value::String(own) => own == text || (own.contains('\n') && own.contains(&format!("{text}:"))),
        other => *other.to_string() == *text,
    }
}

/// Whether any key of its path has one of the listed words.
fn key_has(choice: &Choice, list: &str) -> bool {
    choice.path.keys().flat_map(words).any(|word| is_listed(list, &word))
}
