//! Values that are each sound, tried together.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::case::{Case, Choice, Origin};
use super::path::is_truthy;
use super::template::TemplateId;
use super::{RenderPlan, RenderTrial, Variant};

/// How many of a template's switches are each tried against all its values.
const SWITCHES_PER_TEMPLATE: usize = 12;
/// A switch that changes more templates meets the others among those that add objects, as a mode.
const TEMPLATES_PER_SWITCH: usize = 8;
const MODES: usize = 30;

/// A case that had an effect and no symptom of the chart's.
pub struct Sound {
    pub case: Case,
    /// The chart's own templates in which it adds or changes something.
    pub templates: BTreeSet<TemplateId>,
    pub adds_objects: bool,
    pub removes_objects: bool,
    /// Whether it had no symptom of ours either.
    pub is_flawless: bool,
}

/// Cases to be tried as one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Meeting {
    pub cases: Vec<Case>,
    /// The one template to render, if the others do not matter.
    pub only: Option<TemplateId>,
    /// Whether its halves are worth trying, if it does not render.
    pub may_be_halved: bool,
}

impl Meeting {
    /// All that adds objects and takes none away. With `guesses`, also what needs a made-up value for that.
    pub fn of_additions(sound: &[Sound], guesses: bool) -> Self {
        let additions = sound.iter().filter(|one| one.adds_objects && !one.removes_objects);
        let (made_up, switches): (Vec<_>, Vec<_>) = additions.partition(|one| one.case.is_guess());
        let made_up = made_up.into_iter().filter(|one| guesses && one.is_flawless);
        let cases = switches.into_iter().chain(made_up).map(|one| one.case.clone()).collect();
        Self { cases, only: None, may_be_halved: true }
    }

    pub fn halves(&self) -> Vec<Self> {
        let halves =
            self.cases.chunks(self.cases.len().div_ceil(2)).filter(|_| self.may_be_halved && self.cases.len() > 2);
        halves.map(|half| Self { cases: half.to_vec(), ..*self }).collect()
    }
}

impl RenderPlan {
    /// As many of the cases as agree, and as the chart does not refuse together.
    pub fn combined(&self, meeting: &Meeting) -> Case {
        let mut all = Case::default();
        for case in &meeting.cases {
            all.join(case, |joined, new| self.refusals.reached(&self.usage, &self.chart.values, joined, new).is_none());
        }
        all
    }

    pub fn meetings(&self, sound: &[Sound]) -> Vec<Meeting> {
        let mut by_template = BTreeMap::<TemplateId, Vec<&Sound>>::new();
        for one in sound {
            one.templates.iter().for_each(|template| by_template.entry(*template).or_default().push(one));
        }
        let mut meetings = Vec::new();
        for (template, sound) in by_template {
            meetings.extend(of_values(template, &sound));
            meetings.extend(of_switches(&sound));
        }
        let mut seen = HashSet::new();
        meetings.retain(|meeting| meeting.cases.len() > 1 && seen.insert(meeting.clone()));
        meetings
    }

    /// Each mode, in each of these wide contexts: a word that the chart names, or a switch that replaces objects.
    pub fn modes(&self, variants: &[Variant], wide: &[Case]) -> Vec<RenderTrial> {
        let is_mode = |variant: &Variant, subject: &Choice| match subject.value.is_string() {
            true => self.is_compared(&subject.path),
            false => subject.value == true && variant.changes.iter().any(|change| change.removes_object()),
        };
        let sound = variants.iter().filter(|variant| variant.is_sound);
        let modes = sound.filter_map(|variant| variant.subject.as_ref().filter(|subject| is_mode(variant, subject)));
        let mut seen = HashSet::new();
        let modes = modes.filter(|mode| mode.origin == Origin::Chart && seen.insert(*mode));
        modes.take(MODES).flat_map(|mode| wide.iter().map(|context| RenderTrial::of(context, mode.clone()))).collect()
    }
}

/// Whether it turns something off, or picks one of several modes, and so may hide other values.
fn turns_off(case: &Case) -> bool {
    let is_off =
        |choice: &Choice| !is_truthy(&choice.value) || (choice.origin == Origin::Chart && choice.value.is_string());
    case.choices().iter().any(is_off)
}

/// All the values that a template prints, and that with each of its switches that may hide some.
fn of_values(template: TemplateId, sound: &[&Sound]) -> Vec<Meeting> {
    let (switches, values): (Vec<&Sound>, Vec<&Sound>) = sound.iter().partition(|one| turns_off(&one.case));
    let values: Vec<Case> = values.into_iter().filter(|one| !one.removes_objects).map(|one| one.case.clone()).collect();
    let switches = switches.into_iter().filter(|one| !one.case.is_guess()).take(SWITCHES_PER_TEMPLATE);
    let all = Meeting { cases: values.clone(), only: Some(template), may_be_halved: true };
    let with = |switch: &Sound| Meeting {
        cases: [std::slice::from_ref(&switch.case), &values].concat(),
        may_be_halved: false,
        ..all
    };
    switches.map(with).chain([all.clone()]).collect()
}

/// With nothing made up, so that the API server can read the objects, and their references count.
fn of_switches(sound: &[&Sound]) -> Vec<Meeting> {
    let is_switch = |one: &&&Sound| {
        one.templates.len() <= TEMPLATES_PER_SWITCH
            && one.case.choices().iter().all(|choice| choice.origin == Origin::Chart)
    };
    let switches: Vec<&Sound> = sound.iter().filter(is_switch).copied().collect();
    let those = |keep: &dyn Fn(usize, &Sound) -> bool| {
        let kept = switches.iter().enumerate().filter(|(nth, one)| keep(*nth, one));
        Meeting { cases: kept.map(|(_, one)| one.case.clone()).collect(), only: None, may_be_halved: false }
    };
    // One switch may hide what two others do, so each is also left out once.
    vec![
        those(&|_, one| !turns_off(&one.case) && !one.removes_objects),
        those(&|_, one| !one.removes_objects),
        those(&|nth, _| nth % 2 == 0),
        those(&|nth, _| nth % 2 == 1),
    ]
}
