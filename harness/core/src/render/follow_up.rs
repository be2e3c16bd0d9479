//! What else is worth trying, once it is known where a value lands.

use super::case::{Choice, Form, Origin, marker};
use super::checks::CaseOutcome;
use super::comparisons::{MEANT_WHEN_ZERO, OFTEN_ZERO};
use super::path::{is_listed, is_truthy, split};
use super::rendering::FieldChange;
use super::template::Use;
use super::types::Types;
use super::{RenderPlan, RenderTrial};

impl RenderPlan {
    /// `works` tells whether the trial's subject had an effect, and in the shape of objects.
    pub fn follow_ups(
        &self,
        trial: &RenderTrial,
        outcome: &CaseOutcome,
        works: bool,
        types: &Types,
    ) -> Vec<RenderTrial> {
        let Some(subject) = &trial.subject else { return Vec::new() };
        let path = &subject.path;
        let instead = |choice: Choice| RenderTrial {
            case: trial.case.with(choice.clone()),
            ..RenderTrial::of(&trial.context, choice)
        };
        let on_top = |choice: Choice| RenderTrial::of(&trial.case, choice);
        let mut trials = Vec::new();

        let has_fallback = self.usage.at(path).iter().any(|read| matches!(read.how, Use::Defaulted(_)));
        let may_be_zero = |key: &str| is_listed(MEANT_WHEN_ZERO, key) || (has_fallback && is_listed(OFTEN_ZERO, key));
        let arrives = |change: &FieldChange| change.after == subject.value && may_be_zero(change.key());
        if is_truthy(&subject.value) && outcome.changes.iter().any(arrives) {
            trials.extend(subject.value.is_number().then(|| on_top(Choice::new(path, 0, Origin::Number))));
            trials.extend(subject.value.is_boolean().then(|| on_top(Choice::new(path, false, Origin::Chart))));
        }
        let is_computed =
            self.usage.at(path).iter().any(|read| matches!(read.how, Use::Passed(_) | Use::Compared(_) | Use::Kind(_)));
        if outcome.rendering.is_some()
            && is_computed
            && subject.value.is_i64()
            && subject.value != 0
            && subject.origin != Origin::Flag
            && !path.has_each()
        {
            trials.push(on_top(Choice { origin: Origin::Flag, ..subject.clone() }));
        }
        if works {
            trials.extend(self.awkward_values(subject, outcome).into_iter().map(instead));
        }
        let Origin::MadeUp(form) = subject.origin else { return trials };
        if !works {
            let forms = self.forms(path);
            let others = forms[1..]
                .iter()
                .filter(|_| forms[0] == form && outcome.symptoms.iter().any(|one| one.id.check.is_structural()));
            return others.map(|form| instead(self.made_up(path, *form))).collect();
        }

        let names = [marker(path, 0), marker(path, 1)];
        let landing = outcome.places_of(&names[0]).into_iter().next();
        let sample = landing.and_then(|(_, object, at)| match form {
            Form::Map => types.sample(object, split(&at).0, [&names[0], &names[1]]),
            Form::ListOfMaps => types.sample(object, split(split(&at).0).0, [&names[0], &names[1]]),
            _ => None,
        });
        let sample = sample.filter(|sample| sample.is_array() == subject.value.is_array() && *sample != subject.value);
        let sample = sample.filter(|_| self.is_dumped(path) && !is_truthy(self.default_of(path)));
        trials.extend(sample.map(|sample| instead(Choice::new(path, sample, Origin::MadeUp(Form::Typed)))));

        trials.extend(self.unrelated_switches(path).into_iter().map(on_top));
        trials
    }
}
