//! All that reading a chart or manifests has shown.

use std::path::PathBuf;

use super::objects;
use super::release::Release;
use crate::evidence::Object;
use crate::suite::{Image, slug};

#[derive(Debug, Clone)]
pub struct Software {
    /// With the user's own values.
    pub current: Rendered,
    /// `--from`, with the same values.
    pub earlier: Option<Rendered>,
    /// The chart's defaults, under the user's files. Null for manifests.
    pub values: serde_json::Value,
    pub ci_files: Vec<CiFile>,
    /// `--setup`
    pub setup: Vec<Rendered>,
    /// Custom resources to give it, if it is an operator.
    pub samples: Vec<Rendered>,
    /// Those of their images that the local engine has.
    pub local_images: Vec<Image>,
}

/// A release, and what it renders with no cluster.
#[derive(Debug, Clone)]
pub struct Rendered {
    pub release: Release,
    /// What an install creates, hooks included.
    pub objects: Vec<Object>,
    /// What only `helm test` does.
    pub tests: Vec<Object>,
}

/// One of a chart's `ci/*-values.yaml`.
#[derive(Debug, Clone)]
pub struct CiFile {
    pub path: PathBuf,
    pub text: String,
    /// With no objects, if the chart does not render with it.
    pub rendered: Rendered,
}

impl Rendered {
    pub fn new(release: Release, all: Vec<Object>) -> Self {
        let (tests, objects) = all.into_iter().partition(objects::is_helm_test);
        Self { release, objects, tests }
    }
}

impl CiFile {
    /// `ha-values.yaml`
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// `values-ha`
    pub fn probe_name(&self) -> String {
        format!("values-{}", slug(self.name().trim_end_matches("-values.yaml")))
    }
}

impl Software {
    /// With nothing known of it but this.
    pub fn of(current: Rendered) -> Self {
        Self {
            current,
            earlier: None,
            values: Default::default(),
            ci_files: Vec::new(),
            setup: Vec::new(),
            samples: Vec::new(),
            local_images: Vec::new(),
        }
    }

    /// The images of these objects that the user's own values do not bring.
    pub fn new_images(&self, rendered: &[Object]) -> Vec<String> {
        let known = objects::images(&self.current.objects);
        objects::images(rendered).into_keys().filter(|image| !known.contains_key(image)).collect()
    }

    /// Why objects that other values render cannot be installed here, if so.
    pub fn obstacle_to(&self, rendered: &[Object], values: &str) -> Option<String> {
        let supplied = self.setup.iter().flat_map(|setup| &setup.objects);
        let all: Vec<_> = rendered.iter().chain(supplied).cloned().collect();
        let need = objects::supplied_by_user(&self.current.objects, &all, values)?;
        Some(format!("needs what this cluster lacks: {need}; name a file that has it with --setup"))
    }
}
