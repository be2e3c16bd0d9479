//! What shows only in a whole rendering.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::case::{Case, Choice, Form, MARKER, Origin, marker};
use super::neighbours::Neighbourhood;
use super::path::{ValuePath, entries, is_listed, split, visit};
use super::rendering::{FieldChange, Output, Rendering};
use super::symptom::{RenderCheck, Symptom, dotted, pointer};
use super::types::Types;
use super::{RenderPlan, RenderTrial};
use crate::evidence::Object;
use crate::references::{self, Missing};

/// The excerpt of a symptom about an object that names no namespace, which does no harm in an install by Helm.
pub(super) const UNPLACED: &str = "unplaced";

/// That of a selector which finds no pod, in a release that may change its pods' labels, as to mark a leader.
pub(super) const LABELLED_LATER: &str = "labelled-later";

/// What a case rendered, with all that is wrong with it.
#[derive(Debug, Clone, Default)]
pub struct CaseOutcome {
    /// None if Helm stopped.
    pub rendering: Option<Rendering>,
    pub symptoms: Vec<Symptom>,
    /// From the trial's context.
    pub changes: Vec<FieldChange>,
}

/// Whether this is one of the usual names for a value that sends all of a release to another namespace.
pub(super) fn moves_release(path: &ValuePath) -> bool {
    let is_chart_wide = path.keys().filter(|key| *key != "global").count() == 1;
    is_chart_wide
        && is_listed("namespace namespaceoverride forcenamespace overridenamespace", &path.last_key().to_lowercase())
}

pub(super) fn is_hook(object: &Object) -> bool {
    !object["metadata"]["annotations"]["helm.sh/hook"].is_null()
}

fn may_label_pods(role: &Object) -> bool {
    let has = |list: &Value, word: &str| entries(list).any(|entry| entry == word);
    let allows = |rule: &Value| {
        has(&rule["resources"], "pods") && ["patch", "update"].iter().any(|verb| has(&rule["verbs"], verb))
    };
    role.kind() == "Role" && role.list("/rules").iter().any(allows)
}

impl CaseOutcome {
    pub fn of_failure(errors: &str) -> Self {
        Self { symptoms: Symptom::of_failure(errors).into_iter().collect(), ..Self::default() }
    }

    pub fn output(&self, template: &str) -> Option<&Output> {
        self.rendering.as_ref()?.0.get(template).map(|output| &**output)
    }

    pub fn new_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a Symptom> {
        self.symptoms.iter().filter(|symptom| !earlier.symptoms.iter().any(|old| old.id == symptom.id))
    }

    /// Each place among the changes that has this text as its value or its key, with its object.
    pub(super) fn places_of(&self, text: &str) -> Vec<(&FieldChange, &Object, String)> {
        let mut places = Vec::new();
        for change in &self.changes {
            visit(&change.after, &mut change.pointer.clone(), &mut |at, value| {
                if split(at).1 == text || value.as_str().is_some_and(|value| value.contains(text)) {
                    let object = self.rendering.as_ref().and_then(|rendering| rendering.object(change));
                    places.extend(object.map(|object| (change, object, at.to_owned())));
                }
            });
        }
        places
    }
}

impl RenderPlan {
    pub fn outcome(
        &self,
        trial: &RenderTrial,
        rendering: Rendering,
        context: &CaseOutcome,
        types: &Types,
    ) -> CaseOutcome {
        let changes = rendering.changes_from(context.rendering.as_ref().unwrap_or(&Rendering::default()));
        let mut symptoms: Vec<_> = rendering.0.values().flat_map(|output| output.symptoms.iter().cloned()).collect();
        // An object that could not be read would seem to be missing.
        if !symptoms.iter().any(|symptom| symptom.id.check == RenderCheck::Yaml) {
            let nearby = self.among_neighbours(&trial.case, &rendering, &changes, context, types);
            symptoms.extend(nearby.unwrap_or_else(|| self.among_objects(&trial.case, &rendering, types)));
        }
        let mut outcome = CaseOutcome { rendering: Some(rendering), symptoms, changes };
        // Each map is also tried alone, so a crowd of values need not be searched.
        let few = trial
            .case
            .choices()
            .iter()
            .filter(|choice| trial.case.choices().len() < 10 || trial.subject.as_ref() == Some(choice));
        let spilled: Vec<_> = few.flat_map(|choice| spilled(choice, &outcome)).collect();
        outcome.symptoms.extend(spilled);
        if outcome.new_since(context).all(|symptom| !symptom.id.check.is_structural()) {
            let compared = self.beside_context(trial, &outcome, context);
            outcome.symptoms.extend(compared);
        }
        outcome
    }

    /// What `among_objects` gives, from the context's symptoms and what is near the changes. None if that is too little.
    fn among_neighbours(
        &self,
        case: &Case,
        rendering: &Rendering,
        changes: &[FieldChange],
        context: &CaseOutcome,
        types: &Types,
    ) -> Option<Vec<Symptom>> {
        let is_unreadable = context.symptoms.iter().any(|symptom| symptom.id.check == RenderCheck::Yaml);
        let is_moved = case.choices().iter().any(|choice| moves_release(&choice.path))
            || self.namespace_in(case) != self.namespace;
        let before = context.rendering.as_ref().filter(|_| !is_unreadable && !is_moved)?;
        let near = Neighbourhood::of(changes, before, rendering);
        let mut symptoms = self.among_objects(case, &near.rendering, types);
        symptoms.retain(|symptom| near.doubted.contains(symptom.id.template.as_str()));
        // What is far away may still provide what seems to be missing, as a hook does that writes a Secret.
        let is_settled = |symptom: &Symptom| {
            let names_ours =
                symptom.dangling.as_ref().is_some_and(|found| MARKER.is_match(&format!("{:?}", found.missing)));
            names_ours || context.symptoms.iter().any(|old| old.id == symptom.id)
        };
        symptoms.iter().all(is_settled).then_some(())?;
        let stays = |symptom: &&Symptom| {
            let id = &symptom.id;
            !id.check.is_local() && !id.check.is_comparison() && !near.doubted.contains(id.template.as_str())
        };
        symptoms.extend(context.symptoms.iter().filter(stays).cloned());
        Some(symptoms)
    }

    fn among_objects(&self, case: &Case, rendering: &Rendering, types: &Types) -> Vec<Symptom> {
        let namespace = self.namespace_in(case);
        let mut symptoms = Vec::new();
        let mut templates = HashMap::new();
        let mut seen = HashSet::new();
        for (template, object) in rendering.objects() {
            let own =
                Some(object.namespace()).filter(|own| !own.is_empty() && types.is_namespaced(object) != Some(false));
            let key = (object.group(), object.kind(), own.unwrap_or(namespace), object.name());
            if !is_hook(object) && !object.name().is_empty() && !seen.insert(key) {
                symptoms.push(Symptom::at(
                    RenderCheck::DuplicateObject,
                    template,
                    object,
                    "/metadata/name",
                    "is rendered twice",
                ));
            }
            templates.insert((object.kind(), object.name()), (template, object));
        }
        symptoms.extend(self.left_behind(case, rendering, types));
        let objects: Vec<Object> = rendering.objects().map(|(_, object)| object.clone()).collect();
        for dangling in references::in_release(&objects, namespace) {
            let Some((template, object)) = templates.get(&(&*dangling.from.kind, &*dangling.from.name)) else {
                continue;
            };
            let field = pointer(&dangling.reference.field);
            let mut symptom = Symptom::at(RenderCheck::Dangling, template, object, &field, &dangling.to_string());
            if let Missing::Object(missing) = &dangling.missing {
                symptom.id.detail += &missing.kind;
            }
            if matches!(dangling.missing, Missing::Pods(_)) && objects.iter().any(may_label_pods) {
                symptom.excerpt = LABELLED_LATER.into();
            }
            symptoms.push(Symptom { dangling: Some(Box::new(dangling)), ..symptom });
        }
        symptoms
    }

    /// Objects that do not go along when the whole release is sent to a namespace.
    fn left_behind(&self, case: &Case, rendering: &Rendering, types: &Types) -> Vec<Symptom> {
        let release = self.namespace_in(case);
        let own = || {
            let own = rendering.objects().filter(|(template, _)| template.starts_with("templates/"));
            own.filter(|(_, object)| types.is_namespaced(object) == Some(true) && object.kind() != "Pod")
        };
        let moved =
            case.choices().iter().find(|choice| moves_release(&choice.path)).and_then(|choice| choice.value.as_str());
        let moved = moved.filter(|moved| rendering.objects().any(|(_, object)| object.namespace() == *moved));
        // Objects may be sent to the release's namespace by name, through another value.
        let mut is_named_in_values = false;
        if moved.is_some() {
            visit(&self.chart.values, &mut String::new(), &mut |at, value| {
                is_named_in_values |= value == release && at.to_lowercase().contains("namespace");
            });
        }
        let source = |template: &str| self.chart.template(template).map_or("", |id| &self.chart.templates[id].source);
        let names_default = |template: &str| source(template).contains("\n  namespace: default");
        // If it is one of several, it was chosen for some case.
        let is_written_in =
            |template: &str| names_default(template) && source(template).matches("\n  namespace:").count() == 1;
        let unplaced = own().filter(|(_, object)| object.namespace().is_empty()).count();
        let is_exception = release != self.namespace && unplaced * 4 <= own().count();
        let symptom = |(template, object): (&str, &Object)| {
            let is_placed_by_name = || {
                is_named_in_values
                    || self.has_own_namespace(template)
                    || (names_default(template) && !is_written_in(template))
            };
            let (problem, excerpt) = match (moved, object.namespace()) {
                (Some(moved), own) if own.is_empty() || (own == release && !is_placed_by_name()) => {
                    (format!("stays in {release}, while others move to {moved}"), "")
                }
                (None, "default") if release != "default" && is_written_in(template) => {
                    (format!("is in default, not in {release}"), "")
                }
                (None, "") if is_exception && !is_hook(object) => (
                    "names no namespace, unlike most others, so `helm template | kubectl apply` parts it from them"
                        .into(),
                    UNPLACED,
                ),
                _ => return None,
            };
            let symptom = Symptom::at(RenderCheck::Namespace, template, object, "/metadata/namespace", &problem);
            Some(Symptom { excerpt: excerpt.into(), ..symptom })
        };
        own().filter_map(symptom).collect()
    }

    /// Whether the template reads a value that is there to send its objects, and not the whole release, elsewhere.
    fn has_own_namespace(&self, template: &str) -> bool {
        let is_read = |path: &&ValuePath| {
            self.usage.at(path).iter().any(|read| self.chart.templates[read.template].path() == template)
        };
        self.namespace_values.iter().filter(|path| !moves_release(path)).any(|path| is_read(&path))
    }
}

/// A made-up map whose entries did not stay together under their key.
fn spilled(choice: &Choice, outcome: &CaseOutcome) -> Vec<Symptom> {
    if !matches!(choice.origin, Origin::MadeUp(Form::Map | Form::MapOfMaps | Form::MapAsText)) {
        return Vec::new();
    }
    let as_keys = |nth| {
        let key = marker(&choice.path, nth);
        outcome.places_of(&key).into_iter().filter(|(.., at)| split(at).1 == key).collect::<Vec<_>>()
    };
    let firsts: BTreeSet<_> =
        as_keys(0).into_iter().map(|(change, _, at)| (&change.object, split(&at).0.to_owned())).collect();
    let symptom = |(change, object, at): (&FieldChange, &Object, String)| {
        let parent = split(&at).0;
        let is_apart = firsts.iter().any(|(holder, _)| **holder == change.object)
            && !firsts.contains(&(&change.object, parent.into()));
        let own_key = choice.path.last_key().to_lowercase();
        let mut siblings = object.pointer(parent)?.as_object()?.iter();
        let is_beside = siblings.any(|(key, value)| value.is_null() && own_key.ends_with(&key.to_lowercase()));
        let place = if parent.is_empty() { "at its top".into() } else { format!("directly in {}", dotted(parent)) };
        let problem =
            format!("gets {} of {} {place}", if is_apart { "the second entry" } else { "the entries" }, choice.path);
        (is_apart || is_beside).then(|| Symptom::at(RenderCheck::Spilled, &change.template, object, &at, &problem))
    };
    as_keys(1).into_iter().filter_map(symptom).collect()
}
