//! What else is worth trying, once it is known where a value lands.

use std::collections::BTreeMap;

use serde_json::json;

use super::case::{Case, Choice, Form, Origin, marker};
use super::checks::Outcome;
use super::comparisons::MEANT_WHEN_ZERO;
use super::condition::Test;
use super::path::{ValuePath, is_listed, is_truthy, split, words};
use super::rendering::Change;
use super::template::{TemplateId, Use};
use super::types::Types;
use super::{Plan, Trial, Variant};

/// How many of a template's switches are each tried against all its values.
const SWITCHES_PER_TEMPLATE: usize = 12;
const MODES: usize = 20;

impl Plan {
    /// `works` tells whether the trial's subject had an effect, and in the shape of objects.
    pub fn follow_ups(&self, trial: &Trial, outcome: &Outcome, works: bool, types: &Types) -> Vec<Trial> {
        let Some(subject) = &trial.subject else { return Vec::new() };
        let path = &subject.path;
        let instead =
            |choice: Choice| Trial { case: trial.case.with(choice.clone()), ..Trial::of(&trial.context, choice) };
        let on_top = |choice: Choice| Trial::of(&trial.case, choice);
        let mut trials = Vec::new();

        let arrives = |change: &Change| change.after == subject.value && is_listed(MEANT_WHEN_ZERO, change.key());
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

        let awkward = match form {
            Form::Map => Some((marker(path, 2), json!({&names[0]: "true", &names[1]: "8080"}))),
            Form::Word if !is_truthy(self.default_of(path)) || path.has_each() => {
                Some((names[0].clone(), json!("8080")))
            }
            _ => None,
        };
        let is_free_text = |text: &String| {
            outcome.places_of(text).iter().any(|(_, object, at)| {
                let (parent, key) = split(at);
                let is_whole = object.pointer(at).is_some_and(|value| value == text);
                is_whole
                    && (key == "value" || is_listed("annotations labels data stringData nodeSelector", split(parent).1))
            })
        };
        let awkward = awkward.filter(|(text, _)| !self.is_dumped(path) && is_free_text(text));
        trials.extend(awkward.map(|(_, value)| instead(Choice::new(path, value, Origin::Awkward))));
        trials.extend(
            self.unrelated_switches(path).iter().map(|switch| on_top(Choice::new(switch, false, Origin::Chart))),
        );
        trials
    }

    /// For a list of extras: the switches of other sections, on by default, without which it is never printed.
    pub(super) fn unrelated_switches(&self, path: &ValuePath) -> Vec<ValuePath> {
        let own = words(path.last_key());
        if !is_listed("extra additional", &own[0]) || path.has_each() {
            return Vec::new();
        }
        let prints = self.usage.at(path).iter().filter(|read| !matches!(read.how, Use::Tested));
        let ways: Vec<_> = prints.flat_map(|read| &self.usage.ways[read.branch]).collect();
        let needed = ways.first().into_iter().flat_map(|way| way.iter()).filter(|demand| {
            let section = demand.path.parent();
            let shares_word = demand
                .path
                .0
                .iter()
                .zip(demand.path.keys())
                .skip(path.0.len() - 1)
                .any(|(_, key)| words(key).iter().any(|word| own.contains(word)));
            demand.test == Test::Truthy
                && *self.default_of(&demand.path) == true
                && demand.must_hold
                && section.parent() == path.parent()
                && !path.starts_with(&section)
                && !shares_word
                && ways.iter().all(|way| way.contains(demand))
        });
        needed.map(|demand| demand.path.clone()).collect()
    }

    /// As many of the cases as agree, and as the chart does not refuse together.
    pub fn combined<'a>(&self, cases: impl IntoIterator<Item = &'a Case>) -> Case {
        let mut all = Case::default();
        for case in cases {
            all.join(case, |joined, new| self.refusals.reached(&self.usage, &self.chart.values, joined, new).is_none());
        }
        all
    }

    /// Each mode that the chart names, in each of these wide contexts. Their templates may be far apart.
    pub fn modes(&self, variants: &[Variant], wide: &[Case]) -> Vec<Trial> {
        let subjects =
            variants.iter().filter(|variant| variant.is_sound).filter_map(|variant| variant.subject.as_ref());
        let modes = subjects
            .filter(|mode| mode.origin == Origin::Chart && self.is_compared(&mode.path) && mode.value.is_string());
        modes.take(MODES).flat_map(|mode| wide.iter().map(|context| Trial::of(context, mode.clone()))).collect()
    }

    /// For each template: all the values that it prints at once, and that with each of its other switches.
    pub fn meetings(&self, sound: &[(Trial, TemplateId)]) -> Vec<Vec<Case>> {
        let mut by_template = BTreeMap::<TemplateId, Vec<&Case>>::new();
        sound.iter().for_each(|(trial, template)| by_template.entry(*template).or_default().push(&trial.case));
        let turns_off = |case: &&Case| {
            let is_off = |choice: &Choice| {
                !is_truthy(&choice.value) || (choice.origin == Origin::Chart && choice.value.is_string())
            };
            case.choices().iter().any(is_off)
        };
        let mut meetings = Vec::new();
        for cases in by_template.into_values().filter(|cases| cases.len() > 1) {
            let (switches, values): (Vec<&Case>, Vec<&Case>) = cases.into_iter().partition(turns_off);
            let values: Vec<Case> = values.into_iter().cloned().collect();
            let switches = switches.into_iter().filter(|case| !case.is_guess()).take(SWITCHES_PER_TEMPLATE);
            meetings.extend(switches.map(|switch| [std::slice::from_ref(switch), &values].concat()));
            meetings.push(values);
        }
        meetings
    }
}
