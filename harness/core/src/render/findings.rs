//! What all the trials have shown so far.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::blame::Blame;
use super::case::{Case, Choice, MARKER, Origin};
use super::checks::Outcome;
use super::flaw::Suspect;
use super::path::{ValuePath, split};
use super::rendering::Rendering;
use super::symptom::{Check, Symptom};
use super::template::TemplateId;
use super::variant::Variant;
use super::{Plan, Trial};

#[derive(Default)]
pub struct Findings {
    pub suspects: Vec<Suspect>,
    pub variants: Vec<Variant>,
    /// Off once values are tried many at a time, which nobody would install, and in no other shape if they fail.
    pub is_trying_singly: bool,
    /// The values that Helm has rendered, or failed on, one by one.
    pub tried: HashSet<ValuePath>,
    /// The trials that had an effect and no symptom of the chart's, each with the first template that it changed.
    pub sound: Vec<(Trial, TemplateId)>,
    /// Of those, the switches that add objects and take none away.
    pub additions: Vec<Case>,
    /// The kinds of value that each path took, somewhere, and made objects of.
    working: HashMap<ValuePath, HashSet<Origin>>,
}

impl Findings {
    pub fn add_base(&mut self, plan: &Plan, base: &Outcome, rendering: &Arc<Rendering>) {
        self.add(plan, &Trial::default(), base, &Outcome::default(), rendering);
        self.variants = vec![Variant::base(rendering)];
        self.is_trying_singly = true;
        self.additions.clear();
    }

    /// Gives whether the trial had an effect, and left the objects in shape.
    pub fn add(
        &mut self,
        plan: &Plan,
        trial: &Trial,
        outcome: &Outcome,
        context: &Outcome,
        base: &Arc<Rendering>,
    ) -> bool {
        let new: Vec<_> = outcome.new_since(context).collect();
        let works = !outcome.changes.is_empty() && !new.iter().any(|symptom| shows_wrong_shape(plan, trial, symptom));
        let suspects_before = self.suspects.len();
        for symptom in new {
            let blame = match (&trial.subject, symptom.id.check) {
                (Some(subject), Check::Immutable) => plan.blame_for_change(symptom, subject),
                _ => plan.blame(symptom, &trial.case),
            };
            if blame != Blame::Ours {
                let is_doubtful = symptom.id.check == Check::Immutable && blame == Blame::Doubtful;
                self.suspects.push(Suspect { trial: trial.clone(), symptom: symptom.clone(), is_doubtful });
            }
        }
        if let Some(subject) = trial.subject.as_ref().filter(|subject| subject.path.surrounding().is_none()) {
            self.tried.extend(self.is_trying_singly.then(|| subject.path.clone()));
            if works {
                self.working.entry(subject.path.clone()).or_default().insert(subject.origin);
            }
        }
        if !works {
            return false;
        }
        let is_clean =
            self.suspects[suspects_before..].iter().all(|suspect| suspect.symptom.id.check == Check::ClusterScoped);
        let is_plain = plan.outer_part(&trial.case).choices().iter().all(|choice| choice.value.is_boolean());
        if is_plain && self.is_trying_singly {
            self.variants.push(Variant::new(plan, trial, outcome, base, is_clean));
        }
        let is_usual = !trial
            .case
            .choices()
            .iter()
            .any(|choice| matches!(choice.origin, Origin::Example | Origin::Awkward | Origin::Blank));
        let removes = outcome.changes.iter().any(|change| change.pointer.is_empty() && change.after.is_null());
        if is_clean && is_plain && is_usual && !removes {
            let template = outcome.changes.iter().find_map(|change| plan.chart.template(&change.template));
            self.sound.extend(template.filter(|id| plan.is_own_template(*id)).map(|id| (trial.clone(), id)));
            let adds = outcome.changes.iter().any(|change| change.pointer.is_empty());
            self.additions.extend((adds && !trial.case.is_guess()).then(|| trial.case.clone()));
        }
        works
    }

    /// A guess is well formed if the chart took that shape somewhere, or if it took no shape at all.
    fn is_well_formed(&self, plan: &Plan, choice: &Choice) -> bool {
        let Origin::MadeUp(form) = choice.origin else { return choice.origin != Origin::Blank };
        let working = self.working.get(&choice.path);
        let works = |origin: Origin| working.is_some_and(|origins| origins.contains(&origin));
        let forms = plan.forms(&choice.path);
        let is_replacement = plan.default_of(&choice.path).as_str().is_some_and(|text| !text.is_empty());
        works(choice.origin)
            || (self.tried.contains(&choice.path)
                && forms[0] == form
                && !is_replacement
                && !forms.iter().any(|form| works(Origin::MadeUp(*form))))
    }

    /// The last word on a suspect: `Ours`, `Doubtful` or `Chart`.
    pub fn verdict(&self, plan: &Plan, suspect: &Suspect) -> Blame {
        let Suspect { trial, symptom, .. } = suspect;
        let is_well_formed = || trial.case.choices().iter().all(|choice| self.is_well_formed(plan, choice));
        let blame = match plan.blame(symptom, &trial.case) {
            Blame::ChartIfWellFormed if is_well_formed() => Blame::Chart,
            Blame::ChartIfWellFormed => Blame::Ours,
            Blame::Doubtful if symptom.id.check.is_structural() && !is_well_formed() => Blame::Ours,
            other => other,
        };
        blame.min(if suspect.is_doubtful { Blame::Doubtful } else { Blame::Chart })
    }
}

/// Whether the symptom shows that the trial's subject is not of the shape that the template expects.
fn shows_wrong_shape(plan: &Plan, trial: &Trial, symptom: &Symptom) -> bool {
    let Some(subject) = &trial.subject else { return symptom.id.check.is_structural() };
    let value = symptom.object.as_ref().and_then(|object| object.pointer(&symptom.field));
    match (symptom.id.check, subject.origin) {
        // A made-up field of an entry may be of the wrong type, while the list itself is right.
        (Check::WrongType, _) if subject.value[0].is_object() => {
            value.is_none_or(|value| value.is_object() || value.is_array())
        }
        // An unlikely shape often makes good YAML by chance, with its keys among those of the template.
        (Check::UnknownField, Origin::MadeUp(form)) if form != plan.forms(&subject.path)[0] => {
            let (parent, key) = split(&symptom.field);
            MARKER.is_match(key) && !subject.path.last_key().to_lowercase().ends_with(&split(parent).1.to_lowercase())
        }
        (check, _) => check.is_structural(),
    }
}
