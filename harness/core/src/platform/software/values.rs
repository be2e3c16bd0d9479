//! The values under which objects are rendered, and what of those objects is then the user's choice.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::platform::{Platform, words};

const PARTS_OF_A_NAME: [&str; 7] = ["registry", "repository", "repo", "tag", "digest", "sha", "version"];
const PLACEMENT: [&str; 2] = ["nodeselector", "nodeaffinity"];

/// The default is the software as it comes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PlatformValues {
    /// Helm's arguments for them, as in `--set metrics.enabled=true`.
    pub(super) flags: Vec<String>,
    /// Those that they name. They are then meant for no other.
    architectures: BTreeSet<&'static str>,
    /// Texts that the chart does not give itself. An image whose name holds one is not the software's.
    made_up: Vec<String>,
    /// They set part of an image's name to a text that the chart only mentions, so that image need not exist.
    pub(super) renames_image: bool,
    /// They set a selector or an affinity, so a pod's placement is their doing.
    pub(super) places_pods: bool,
}

impl PlatformValues {
    /// Values that the maintainers wrote, such as a file in `ci/`.
    pub fn written(flags: Vec<String>, values: &Value) -> Self {
        let settings = settings("", "", values);
        let in_setting =
            |setting: &ValueAtPath| words::architectures_in(&format!("{} {}", setting.path, setting.value));
        let chosen = settings.iter().filter(|setting| *setting.value != false);
        let places_pods = settings.iter().any(|setting| PLACEMENT.iter().any(|word| setting.path.contains(word)));
        Self { flags, architectures: chosen.flat_map(in_setting).collect(), places_pods, ..Self::default() }
    }

    /// Values that `render` tried. `None` if they give an image a name that nobody meant, such as the tag 0.
    pub fn tried(flags: Vec<String>, values: &Value, is_guess: bool) -> Option<Self> {
        let mut tried = Self::written(flags, values);
        for setting in settings("", "", values) {
            let text = setting.value.as_str().filter(|text| !text.is_empty());
            if setting.names_image && !setting.value.is_boolean() {
                text?;
                tried.renames_image = !is_guess;
            }
            tried.made_up.extend(text.filter(|_| is_guess).map(String::from));
        }
        Some(tried)
    }

    pub(super) fn are_for_all(&self) -> bool {
        self.architectures.is_empty()
    }

    pub(super) fn are_for(&self, platform: &Platform) -> bool {
        self.are_for_all() || self.architectures.contains(platform.arch.as_str())
    }

    pub(super) fn make_up(&self, name: &str) -> bool {
        self.made_up.iter().any(|text| name.contains(text.as_str()))
    }
}

struct ValueAtPath<'a> {
    path: String,
    value: &'a Value,
    names_image: bool,
}

fn settings<'a>(parent: &str, key: &str, value: &'a Value) -> Vec<ValueAtPath<'a>> {
    let path = format!("{parent}.{key}").to_lowercase();
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(name, field)| settings(&path, name, field)).collect(),
        Value::Array(items) => items.iter().flat_map(|item| settings(parent, key, item)).collect(),
        _ => {
            let is_part = PARTS_OF_A_NAME.iter().any(|part| path.ends_with(part));
            let names_image = is_part || ["image", "image.name", "imagename"].iter().any(|end| path.ends_with(end));
            vec![ValueAtPath { path, value, names_image }]
        }
    }
}
