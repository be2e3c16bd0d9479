//! Names and selectors that lead nowhere. They warn, unless the steps took away what a workload's next pod needs.

use super::{Look, View};
use crate::class::Class;
use crate::evidence::{Object, Problem};
use crate::health::{self, Warning};
use crate::references::{self, Dangling, Missing, PodTemplate};

impl View<'_> {
    pub(super) fn references(&self, object: &Object, look: &mut Look) {
        let is_touched = self.objects.is_touched(object);
        let makes_pods = makes_pods(object);
        if !self.installed || !(is_touched || makes_pods) || self.is_judged_otherwise(object) {
            return;
        }
        let mut all = references::dangling(object, &self.objects.index);
        // In a stored journal, a key that spells a secret is masked where it is named and not where it is defined.
        all.retain(|dangling| !matches!(&dangling.missing, Missing::Key { key, .. } if key.contains("[masked")));
        let is_fatal = |dangling: &&Dangling| dangling.reference.stops_pods && self.was_taken_away(&dangling.missing);
        if let Some(fatal) = all.iter().find(is_fatal).filter(|_| makes_pods) {
            return look.problems.push(cannot_start(fatal));
        }
        if let Some((first, others)) = all.split_first().filter(|_| is_touched) {
            let more = if others.is_empty() { String::new() } else { format!(" (and {} more)", others.len()) };
            let message = format!("{first}{more}");
            look.warnings.push(Warning { class: Class::DanglingReference, object: object.reference(), message });
        }
    }

    /// A workload speaks for its pods, what has ended needs nothing, and a Service has rules of its own.
    fn is_judged_otherwise(&self, object: &Object) -> bool {
        let is_spoken_for = self.objects.index.workload(object).uid() != object.uid();
        object.is("", "Service") || (PodTemplate::of(object).is_some() && (is_spoken_for || health::has_ended(object)))
    }

    fn was_taken_away(&self, missing: &Missing) -> bool {
        match missing {
            Missing::Object(name) => self.objects.versions_of(name).next().is_some(),
            Missing::Key { of, key } => self.objects.versions_of(of).any(|version| references::has_key(version, key)),
            _ => false,
        }
    }
}

/// Whether it will make another pod as it stands: on its schedule, or when one is lost.
fn makes_pods(object: &Object) -> bool {
    let is_workload = PodTemplate::of(object).is_some() && !matches!(object.kind(), "Pod" | "Job");
    is_workload && object["spec"]["replicas"] != 0 && object["spec"]["suspend"] != true
}

fn cannot_start(dangling: &Dangling) -> Problem {
    let (class, what) = match &dangling.missing {
        Missing::Key { of, key } => (Class::ConfigMissing, format!("the key {key} of {of}")),
        Missing::Object(claim) if claim.kind == "PersistentVolumeClaim" => {
            (Class::VolumeUnavailable, claim.to_string())
        }
        Missing::Object(object) => (Class::ConfigMissing, object.to_string()),
        _ => (Class::ConfigMissing, "something".into()),
    };
    let message =
        format!("cannot start another pod: it needs {what}, which was removed ({})", dangling.reference.field);
    Problem::of(dangling.from.clone(), message).classed(class)
}
