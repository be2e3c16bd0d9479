//! What all the trials have shown so far.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::blame::Whose;
use super::case::{Choice, Form, MARKER, Origin};
use super::checks::CaseOutcome;
use super::flaw::SuspectTrial;
use super::meetings::Sound;
use super::path::{ValuePath, split};
use super::rendering::{FieldChange, Rendering};
use super::symptom::{RenderCheck, Symptom, SymptomId};
use super::variant::Variant;
use super::{RenderPlan, RenderTrial};

#[derive(Default)]
pub struct Findings {
    pub suspects: Vec<SuspectTrial>,
    pub variants: Vec<Variant>,
    /// Off once values are tried many at a time, which nobody would install, and in no other shape if they fail.
    pub is_trying_singly: bool,
    /// The values that Helm has rendered, or failed on, one by one.
    pub tried: HashSet<ValuePath>,
    pub sound: Vec<Sound>,
    /// What only a crowd of values showed, and may be ours. Whose it is can be told once the crowd is shrunk.
    pub unexplained: Vec<SuspectTrial>,
    seen: HashSet<SymptomId>,
    /// The kinds of value that each path took, somewhere, and made objects of.
    working: HashMap<ValuePath, HashSet<Origin>>,
}

impl Findings {
    pub fn add_base(&mut self, plan: &RenderPlan, base: &CaseOutcome, rendering: &Arc<Rendering>) {
        self.add(plan, &RenderTrial::default(), base, &CaseOutcome::default(), rendering);
        self.variants = vec![Variant::base(rendering)];
        self.is_trying_singly = true;
    }

    /// Gives whether the trial had an effect, and left the objects in shape.
    pub fn add(
        &mut self,
        plan: &RenderPlan,
        trial: &RenderTrial,
        outcome: &CaseOutcome,
        context: &CaseOutcome,
        base: &Arc<Rendering>,
    ) -> bool {
        let new: Vec<_> = outcome.new_since(context).collect();
        let works = !outcome.changes.is_empty() && !new.iter().any(|symptom| shows_wrong_shape(plan, trial, symptom));
        let suspects_before = self.suspects.len();
        let is_flawless = new.is_empty();
        for symptom in new {
            let blame = match (&trial.subject, symptom.id.check) {
                (Some(subject), RenderCheck::Immutable) => plan.blame_for_change(symptom, subject),
                _ => plan.blame(symptom, &trial.case),
            };
            let is_novel =
                self.seen.insert(symptom.id.clone()) && !self.is_trying_singly && !trial.case.choices().is_empty();
            let may_be_the_charts =
                matches!(symptom.id.check, RenderCheck::Render | RenderCheck::Rejected | RenderCheck::Dangling);
            if blame == Whose::Ours && is_novel && may_be_the_charts && !MARKER.is_match(&symptom.message) {
                self.unexplained.push(SuspectTrial {
                    trial: trial.clone(),
                    symptom: symptom.clone(),
                    is_doubtful: false,
                });
            } else if blame != Whose::Ours {
                let is_doubtful = symptom.id.check == RenderCheck::Immutable && blame == Whose::Doubtful;
                self.suspects.push(SuspectTrial { trial: trial.clone(), symptom: symptom.clone(), is_doubtful });
            }
        }
        if let Some(subject) = trial.subject.as_ref().filter(|subject| subject.path.surrounding().is_none()) {
            self.tried.extend(self.is_trying_singly.then(|| subject.path.clone()));
            if works && self.is_trying_singly {
                self.working.entry(subject.path.clone()).or_default().insert(subject.origin);
            }
        }
        if !works {
            return false;
        }
        let is_clean = self.suspects[suspects_before..]
            .iter()
            .all(|suspect| suspect.symptom.id.check == RenderCheck::ClusterScoped);
        let is_plain = plan.outer_part(&trial.case).choices().iter().all(|choice| choice.value.is_boolean());
        if is_plain && self.is_trying_singly {
            self.variants.push(Variant::new(plan, trial, outcome, base, is_clean));
        }
        let is_usual = !trial
            .case
            .choices()
            .iter()
            .any(|choice| matches!(choice.origin, Origin::Example | Origin::Awkward | Origin::Blank));
        if is_clean && is_plain && is_usual && self.is_trying_singly {
            let (removed, kept): (Vec<&FieldChange>, Vec<&FieldChange>) =
                outcome.changes.iter().partition(|change| change.removes_object());
            let names: BTreeSet<&str> = kept.iter().map(|change| &*change.template).collect();
            let templates = names.into_iter().filter_map(|name| plan.chart.template(name));
            self.sound.push(Sound {
                case: trial.case.clone(),
                templates: templates.filter(|id| plan.is_own_template(*id)).collect(),
                adds_objects: kept.iter().any(|change| change.pointer.is_empty()),
                removes_objects: !removed.is_empty(),
                is_flawless,
            });
        }
        works
    }

    /// A guess is well formed if the chart took that shape somewhere, or if it took no shape at all.
    fn is_well_formed(&self, plan: &RenderPlan, choice: &Choice) -> bool {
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

    /// Whether its entries are maps, where the chart takes plain ones.
    fn is_too_deep(&self, choice: &Choice) -> bool {
        let plain = match choice.origin {
            Origin::MadeUp(Form::ListOfMaps) => Form::List,
            Origin::MadeUp(Form::MapOfMaps) => Form::Map,
            _ => return false,
        };
        self.working.get(&choice.path).is_some_and(|origins| origins.contains(&Origin::MadeUp(plain)))
    }

    /// Whether the value is declared as a list or a map, and the chart takes nothing but text for it.
    fn takes_only_text(&self, plan: &RenderPlan, choice: &Choice) -> bool {
        let is_text =
            |origin: &Origin| matches!(origin, Origin::MadeUp(Form::Word | Form::MapAsText | Form::ListAsText));
        let default = plan.default_of(&choice.path);
        let has_text_example = plan.chart.comments.examples.get(&choice.path).is_some_and(Value::is_string);
        (default.is_array() || default.is_object())
            && !has_text_example
            && choice.origin == Origin::MadeUp(plan.forms(&choice.path)[0])
            && self.working.get(&choice.path).is_some_and(|origins| origins.iter().all(is_text))
    }

    /// The last word on a suspect: `Ours`, `Doubtful` or `Chart`.
    pub fn verdict(&self, plan: &RenderPlan, suspect: &SuspectTrial) -> Whose {
        let SuspectTrial { trial, symptom, .. } = suspect;
        let is_well_formed = || trial.case.choices().iter().all(|choice| self.is_well_formed(plan, choice));
        let is_misdeclared = || trial.subject.as_ref().is_some_and(|subject| self.takes_only_text(plan, subject));
        let blame = match plan.blame(symptom, &trial.case) {
            _ if symptom.id.check == RenderCheck::Garbled
                && trial.case.choices().iter().any(|one| self.is_too_deep(one)) =>
            {
                Whose::Ours
            }
            Whose::ChartIfWellFormed if is_well_formed() => Whose::Chart,
            Whose::ChartIfWellFormed | Whose::Doubtful if symptom.id.check.is_structural() && is_misdeclared() => {
                Whose::Doubtful
            }
            Whose::ChartIfWellFormed => Whose::Ours,
            Whose::Doubtful if symptom.id.check.is_structural() && !is_well_formed() => Whose::Ours,
            other => other,
        };
        blame.min(if suspect.is_doubtful { Whose::Doubtful } else { Whose::Chart })
    }
}

/// Whether the symptom shows that the trial's subject is not of the shape that the template expects.
fn shows_wrong_shape(plan: &RenderPlan, trial: &RenderTrial, symptom: &Symptom) -> bool {
    let Some(subject) = &trial.subject else { return symptom.id.check.is_structural() };
    let value = symptom.object.as_ref().and_then(|object| object.pointer(&symptom.field));
    match (symptom.id.check, subject.origin) {
        // A made-up field of an entry may be of the wrong type, while the list itself is right.
        (RenderCheck::WrongType, _) if subject.value[0].is_object() => {
            value.is_none_or(|value| value.is_object() || value.is_array())
        }
        // An unlikely shape often makes good YAML by chance, with its keys among those of the template.
        (RenderCheck::UnknownField, Origin::MadeUp(form)) if form != plan.forms(&subject.path)[0] => {
            let (parent, key) = split(&symptom.field);
            MARKER.is_match(key) && !subject.path.last_key().to_lowercase().ends_with(&split(parent).1.to_lowercase())
        }
        (check, _) => check.is_structural(),
    }
}
