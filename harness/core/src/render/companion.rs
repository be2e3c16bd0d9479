//! Whether a switch fails only for want of a value that goes with it, as rules that are enabled with none given.

use std::cmp::Reverse;

use super::blame::{Whose, is_always_wrong};
use super::checks::CaseOutcome;
use super::flaw::SuspectTrial;
use super::path::{ValuePath, is_truthy, split};
use super::symptom::RenderCheck;
use super::template::Use;
use super::{RenderPlan, RenderTrial};

const MAX_COMPANIONS: usize = 24;
/// For a template that fails, since each that does not help ends a call of Helm.
const MAX_COMPANIONS_OF_ERROR: usize = 3;

impl RenderPlan {
    /// The suspect's case, with each of the empty values that its template reads and that might be what it lacks.
    pub fn companions(&self, suspect: &SuspectTrial) -> Vec<RenderTrial> {
        let (case, symptom) = (&suspect.trial.case, &suspect.symptom);
        let may_lack = matches!(
            symptom.id.check,
            RenderCheck::Render
                | RenderCheck::Rejected
                | RenderCheck::WrongType
                | RenderCheck::Dangling
                | RenderCheck::Garbled
        ) || (symptom.id.check == RenderCheck::Yaml && !case.is_guess());
        let has_other_cause =
            case.choices().iter().any(|choice| choice.path.surrounding().is_some() && choice.value.is_string());
        if !may_lack || has_other_cause || is_always_wrong(symptom) {
            return Vec::new();
        }
        let is_read = |path: &ValuePath| {
            let mut templates = self.usage.at(path).iter().map(|read| self.chart.templates[read.template].path());
            symptom.id.check == RenderCheck::Dangling || templates.any(|template| template == symptom.id.template)
        };
        // What a switch adds may refer to something that has a switch of its own.
        let takes_switches = symptom.id.check == RenderCheck::Dangling && !case.choices().is_empty();
        let is_empty = |path: &ValuePath| {
            let value = case.value_at(path, &self.chart.values);
            let is_chosen = || case.choices().iter().any(|choice| choice.path == *path);
            !value.is_some_and(|value| is_truthy(value) || (value.is_boolean() && (!takes_switches || is_chosen())))
        };
        let nearness = |path: &ValuePath| {
            let shared =
                |other: &ValuePath| path.0.iter().zip(&other.0).take_while(|(one, other)| one == other).count();
            let is_switch = usize::from(path.last_key() == "enabled");
            case.choices().iter().map(|choice| shared(&choice.path) + is_switch).max()
        };
        let mut paths: Vec<_> = self.paths().into_iter().filter(|path| is_read(path) && is_empty(path)).collect();
        paths.sort_by_cached_key(|path| {
            let is_named = symptom.message.contains(&path.to_string());
            (Reverse(is_named), Reverse(nearness(path)), path.last_key() != "enabled", path.0.len())
        });
        let most = if symptom.id.check == RenderCheck::Render { MAX_COMPANIONS_OF_ERROR } else { MAX_COMPANIONS };
        let guesses = paths.iter().map(|path| self.guess(path));
        let guesses = guesses
            .filter(|guess| !guess.value.is_boolean() || (takes_switches && *self.default_of(&guess.path) == false));
        let guesses = guesses.filter(|guess| !self.chart.is_subchart_switch(&guess.path));
        guesses.take(most).map(|guess| RenderTrial::of(case, guess)).collect()
    }

    /// How much blame is left, given the outcome of one of those trials.
    pub fn blame_beside(&self, suspect: &SuspectTrial, trial: &RenderTrial, outcome: &CaseOutcome) -> Whose {
        let symptom = &suspect.symptom;
        let stays = outcome.symptoms.iter().any(|other| other.id == symptom.id || other.id.check == RenderCheck::Yaml);
        let removes = outcome.changes.iter().any(|change| change.removes_object());
        // The API server does not validate what it cannot decode, so the field itself must have been filled.
        let parent = split(&symptom.field).0;
        let fills = outcome
            .changes
            .iter()
            .any(|change| change.pointer.starts_with(parent) || parent.starts_with(&change.pointer));
        let has_fallback = trial.subject.iter().flat_map(|subject| self.usage.at(&subject.path)).any(|read| {
            matches!(read.how, Use::Defaulted(_)) && self.chart.templates[read.site.file].path() == symptom.id.template
        });
        let is_switch = trial.subject.as_ref().is_some_and(|subject| subject.value.is_boolean());
        let is_decoded = !outcome
            .symptoms
            .iter()
            .any(|other| matches!(other.id.check, RenderCheck::UnknownField | RenderCheck::WrongType));
        let is_reference =
            symptom.id.check == RenderCheck::Dangling || (symptom.message.contains("Not found") && is_decoded);
        if outcome.rendering.is_none() || stays || removes || !(fills || is_reference) {
            Whose::Chart
        } else if has_fallback && symptom.message.contains(r#"Invalid value: """#) {
            // The template lets it be empty in one place, and forgot that in another.
            Whose::Chart
        } else if matches!(symptom.id.check, RenderCheck::Render | RenderCheck::Yaml)
            || suspect.trial.case.choices().is_empty()
            || is_switch
            || (symptom.id.check == RenderCheck::Rejected && !fills)
        {
            Whose::Doubtful
        } else {
            Whose::Ours
        }
    }
}
