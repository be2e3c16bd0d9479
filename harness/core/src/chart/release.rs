//! What to install, and what can be done with it.

use std::path::{Path, PathBuf};

use super::values::{Setting, Values};

#[derive(Debug, Clone, PartialEq)]
pub struct Release {
    /// Of Helm's release, and of the suite.
    pub name: String,
    /// It is created. `None` for the kubeconfig's own.
    pub namespace: Option<String>,
    pub source: Source,
    /// Only a chart has any.
    pub values: Values,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Chart(Chart),
    Manifests(Manifests),
    Sample(Sample),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Chart {
    pub place: Place,
    /// A temporary one, if the chart is remote or lacks its dependencies.
    pub copy: Option<PathBuf>,
    /// If it lacks its dependencies, the URLs of the repositories that they come from.
    pub repositories: Option<Vec<String>>,
}

/// What kubectl applies.
#[derive(Debug, Clone, PartialEq)]
pub struct Manifests {
    pub inputs: Vec<Input>,
    /// Those that objects are in, and that a new cluster lacks.
    pub namespaces: Vec<String>,
    /// CRDs that have an object here too, which cannot be applied in the same pass.
    pub used_crds: Vec<String>,
    /// Each workload to wait for, as in `deployment/web`, with its namespace if it names one.
    pub rollouts: Vec<(String, Option<String>)>,
}

/// Custom resources for an operator, and what they need.
#[derive(Debug, Clone, PartialEq)]
pub struct Sample {
    /// In the order in which they are applied, each with the namespace to give its objects if they name none.
    pub inputs: Vec<(Input, Option<String>)>,
    /// Those that objects are in, and that the cluster may lack.
    pub namespaces: Vec<String>,
    /// Each custom resource to delete, as in `ledger.example.test/main`, with its namespace.
    pub resources: Vec<(String, String)>,
    /// It is tried only if the sample before it, which is of the same kind, does not settle.
    pub is_spare: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Input {
    Kustomization(Place),
    File(Place),
    Folder(PathBuf),
    /// One object as JSON, which has no file of its own.
    Text(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    /// Absolute, with its links resolved.
    Path(PathBuf),
    Remote {
        reference: String,
        version: Option<String>,
    },
}

/// `Replace` is only for a sample, and the last three for a chart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Install,
    Upgrade,
    Uninstall,
    /// Deletes it, and creates it again at once.
    Replace,
    UpgradeReusingValues,
    Rollback,
    Test,
}

impl Release {
    pub fn chart(&self) -> Option<&Chart> {
        match &self.source {
            Source::Chart(chart) => Some(chart),
            Source::Manifests(_) | Source::Sample(_) => None,
        }
    }

    pub fn is_spare_sample(&self) -> bool {
        matches!(self.source, Source::Sample(Sample { is_spare: true, .. }))
    }

    /// With these after its own, less those that it has.
    pub fn with_settings(&self, settings: &[Setting]) -> Self {
        let mut release = self.clone();
        release.values.settings.extend(settings.iter().filter(|new| !self.values.settings.contains(new)).cloned());
        release
    }

    /// With this file under its own values.
    pub fn with_file(&self, file: &Path) -> Self {
        let mut release = self.clone();
        release.values.files.insert(0, file.into());
        release
    }
}

impl Chart {
    /// The folder or archive that Helm can render now, dependencies and all. It must not be written to.
    pub fn path(&self) -> Option<&Path> {
        match (&self.copy, &self.place) {
            (Some(path), _) | (None, Place::Path(path)) => Some(path),
            (None, Place::Remote { .. }) => None,
        }
    }
}
