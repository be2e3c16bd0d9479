//! The templates whose references a change may break, so that a large release is not searched whole for each value.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::rendering::{FieldChange, Rendering};
use crate::evidence::Object;
use crate::references::{self, PodTemplate, ReferenceTarget, Selector};

/// How the objects of one template are found, and what they look for. Kinds and namespaces are left out of it.
#[derive(Debug, Clone, Default)]
pub struct Links {
    names: BTreeSet<String>,
    labels: Vec<Value>,
    targets: Vec<ReferenceTarget>,
    /// With their own names, which a second object must not have.
    wanted_names: BTreeSet<String>,
    selectors: Vec<Selector>,
}

pub struct Neighbourhood {
    /// The templates whose references must be looked at again.
    pub doubted: BTreeSet<Arc<str>>,
    /// Those, and all that they may refer to.
    pub rendering: Rendering,
}

impl Links {
    pub fn of(objects: &[Object]) -> Self {
        let mut links = Self::default();
        for object in objects {
            links.names.insert(object.name().into());
            links.labels.extend(PodTemplate::of(object).map(|pod| pod.labels().clone()));
            links.labels.extend(object.is("", "Service").then(|| object["metadata"]["labels"].clone()));
            links.targets.extend(references::of(object).into_iter().map(|reference| reference.target));
        }
        links.wanted_names = links.names.clone();
        for target in &links.targets {
            match target {
                ReferenceTarget::Named { object, .. } => drop(links.wanted_names.insert(object.name.clone())),
                ReferenceTarget::Selected { selector, port: None, .. } => links.selectors.push(selector.clone()),
                _ => {}
            }
        }
        links
    }

    fn lead_to(&self, other: &Self) -> bool {
        other.names.iter().any(|name| self.wanted_names.contains(name))
            || other.labels.iter().any(|labels| self.selectors.iter().any(|selector| selector.matches_template(labels)))
    }
}

impl Neighbourhood {
    pub fn of(changes: &[FieldChange], before: &Rendering, now: &Rendering) -> Self {
        let changed: BTreeSet<_> =
            changes.iter().filter(|change| may_matter(change)).map(|change| change.template.clone()).collect();
        let mut doubted = BTreeSet::new();
        for template in changed {
            let [old, new] = [before, now].map(|side| side.0.get(&template).map(|output| output.links()));
            if changes.iter().any(|change| change.template == template && changes_what_is_found(change)) {
                let is_reached = |links: &Links| [old, new].into_iter().flatten().any(|own| links.lead_to(own));
                let referrers = now.0.iter().filter(|(_, output)| is_reached(output.links()));
                doubted.extend(referrers.map(|(template, _)| template.clone()));
                doubted.insert(template);
            } else if old.map(|links| &links.targets) != new.map(|links| &links.targets) {
                doubted.insert(template);
            }
        }
        let sources: Vec<_> = doubted.iter().filter_map(|template| Some(now.0.get(template)?.links())).collect();
        let reached = now.0.iter().filter(|(_, output)| sources.iter().any(|links| links.lead_to(output.links())));
        let rendering = Rendering(reached.map(|(template, output)| (template.clone(), output.clone())).collect());
        Self { doubted, rendering }
    }
}

fn may_matter(change: &FieldChange) -> bool {
    static REFERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i)name|select|port|probe|kind|key|ref|volume|env|subject|rules|secret|tls|backend|service|webhook",
        )
        .unwrap()
    });
    changes_what_is_found(change) || REFERS.is_match(&change.pointer)
}

/// Whether an object comes or goes, or its name, labels, ports or keys change.
fn changes_what_is_found(change: &FieldChange) -> bool {
    static FOUND_BY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"^(/[^/]*)?$|^/metadata/name|/labels|/ports|/spec/type|ontainers(/\d+)?$|/(template|metadata|spec)$",
        )
        .unwrap()
    });
    let is_key = change.pointer.starts_with("/data/") || change.pointer.starts_with("/stringData/");
    FOUND_BY.is_match(&change.pointer) || (is_key && (change.before.is_null() || change.after.is_null()))
}
