//! A name or a selector that leads nowhere. Often the object is the user's to make.

use super::{Whose, holds, is_supplied, key_has};
use crate::references::{Dangling, Missing, ReferenceTarget};
use crate::render::RenderPlan;
use crate::render::case::{Case, Choice, MARKER, Origin};
use crate::render::checks::moves_release;
use crate::render::path::{is_listed, visit, words};

impl RenderPlan {
    pub(super) fn blame_for_reference(&self, dangling: &Dangling, case: &Case) -> Whose {
        let (kind, name) = kind_and_name(&dangling.missing);
        let values = case.only(|choice| choice.path.surrounding().is_none());
        let renames_release = |choice: &Choice| is_listed("nameOverride fullnameOverride", choice.path.last_key());
        let guesses: Vec<_> = values.choices().iter().filter(|choice| choice.is_guess()).collect();
        match guesses.as_slice() {
            [only] if moves_release(&only.path) && is_parted_by_move(dangling) => return Whose::Chart,
            [only] if self.is_promised(only, kind, &name, case) => return Whose::Chart,
            _ => {}
        }
        let is_our_name =
            is_supplied(case, &name) && !(case.is_guess() && guesses.iter().all(|choice| renames_release(choice)));
        if is_our_name || self.is_in_section_that_is_off(&values) || values.choices().iter().any(leaves_it_to_the_user)
        {
            return Whose::Ours;
        }
        // A ConfigMap often has the same name by chance, while a hook or the user makes the Secret.
        let is_near_miss = dangling.near.as_ref().is_some_and(|near| kind != "Secret" || near.kind == kind);
        if is_near_miss && !case.is_guess() {
            return Whose::Chart;
        }
        let turned_off: Vec<_> =
            values.choices().iter().filter(|choice| choice.value == false || choice.value == 0).collect();
        let own_words = format!("create rbac {} {}", kind.to_lowercase(), words(kind).join(" "));
        if self.is_named_in_values(&name, &values) || turned_off.iter().any(|choice| key_has(choice, &own_words)) {
            return Whose::Ours;
        }
        let is_generated =
            name.contains(self.release_in(case)) || name.contains(&self.chart.name) || MARKER.is_match(&name);
        match &dangling.missing {
            Missing::Object(_) if !is_generated || (kind == "Secret" && dangling.from.kind == "Ingress") => Whose::Ours,
            Missing::Pods(_) | Missing::Services(_) if !turned_off.is_empty() => Whose::Ours,
            Missing::Object(_) if kind == "Secret" && !case.is_guess() => Whose::Doubtful,
            // Only the pods' own DNS names need that Service.
            Missing::Object(_) if dangling.reference.field.ends_with("serviceName") => Whose::Doubtful,
            Missing::Key { .. } => Whose::Doubtful,
            _ if !turned_off.is_empty() => Whose::Doubtful,
            _ => Whose::Chart,
        }
    }

    /// Whether the choice is the `name` of an object of this kind, beside a `create` that is on.
    fn is_promised(&self, choice: &Choice, kind: &str, name: &str, case: &Case) -> bool {
        let section = choice.path.parent();
        let is_created = case.value_at(&section.key("create"), &self.chart.values).is_some_and(|is_on| is_on == true);
        choice.path.last_key() == "name"
            && choice.value == name
            && section.last_key().eq_ignore_ascii_case(kind)
            && is_created
            && !self.is_in_section_that_is_off(case)
            && !case.choices().iter().any(|other| other.value == false)
    }

    /// A part of something that is itself not enabled has nothing to refer to.
    fn is_in_section_that_is_off(&self, case: &Case) -> bool {
        case.choices().iter().any(|choice| {
            let mut switches = (1..choice.path.0.len()).map(|length| choice.path.prefix(length).key("enabled"));
            switches.any(|switch| {
                switch != choice.path && case.value_at(&switch, &self.chart.values).is_some_and(|is_on| is_on == false)
            })
        })
    }

    /// A name or a selector that stands in a value which we left alone is the user's to provide, or to keep in step.
    fn is_named_in_values(&self, name: &str, case: &Case) -> bool {
        let pointer = |choice: &Choice| choice.path.keys().map(|key| format!("/{key}")).collect::<String>();
        let changed: Vec<_> = case.choices().iter().map(pointer).collect();
        let mut is_named = false;
        visit(&self.chart.values, &mut String::new(), &mut |at, value| {
            let is_label = |pair: &str| pair.split_once('=').is_some_and(|(key, text)| value[key] == text);
            is_named |= value.is_object() && name.split(',').all(is_label);
            is_named |=
                (value.is_string() || value.is_number()) && holds(value, name) && !changed.iter().any(|own| own == at);
        });
        is_named
    }
}

/// Whether what it looks for is there, in the namespace that the release was moved to or from.
fn is_parted_by_move(dangling: &Dangling) -> bool {
    match (&dangling.missing, &dangling.near, &dangling.reference.target) {
        (Missing::Object(absent), Some(near), _) => absent.kind == near.kind,
        (Missing::Services(_) | Missing::Pods(_), _, ReferenceTarget::Selected { namespaces: Some(names), .. }) => {
            MARKER.is_match(&dangling.from.namespace) && !names.contains(&dangling.from.namespace)
        }
        _ => false,
    }
}

fn leaves_it_to_the_user(choice: &Choice) -> bool {
    key_has(choice, "existing external disable skip")
        || choice.origin == Origin::Blank
        || (choice.is_guess()
            && (choice.value.as_str().is_none_or(|text| text.contains('\n')) || key_has(choice, "namespace")))
}

fn kind_and_name(missing: &Missing) -> (&str, String) {
    match missing {
        Missing::Object(object) => (&object.kind, object.name.clone()),
        Missing::Key { of, key } => (&of.kind, key.clone()),
        Missing::ServicePort { port, .. } | Missing::PodPort(port) | Missing::SelectedServicePort(port) => {
            ("Port", port.clone())
        }
        Missing::Pods(selector) => ("Pod", selector.to_string()),
        Missing::Services(selector) => ("Service", selector.to_string()),
    }
}
