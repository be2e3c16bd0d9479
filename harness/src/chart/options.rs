//! What Helm is told besides the chart.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Result, anyhow, ensure};
use regex::Regex;
use unkind_core::chart::{Setting, Values};

use super::package::real_path;

#[derive(Debug, Clone, Default, clap::Args)]
#[group(skip)]
pub struct HelmOptions {
    /// A file of values for the chart, in place of those in its ci folder; may be repeated
    #[arg(short = 'f', long, value_name = "FILE", value_delimiter = ',')]
    pub values: Vec<PathBuf>,
    /// A value for the chart, as Helm takes it; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// The namespace to install into, which is created
    #[arg(short, long, value_name = "NAME")]
    pub namespace: Option<String>,
}

impl HelmOptions {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.set.is_empty() && self.namespace.is_none()
    }

    /// Also checks the namespace.
    pub(super) fn values(&self, is_chart: bool) -> Result<Values> {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$").expect("the pattern is valid"));
        if let Some(name) = &self.namespace {
            ensure!(NAME.is_match(name), "--namespace {name:?}: use up to 63 lower-case letters, digits and dashes");
        }
        ensure!(is_chart || self.values.is_empty() && self.set.is_empty(), "--values and --set are for a chart");
        let mut values = Values::default();
        for file in &self.values {
            ensure!(file.is_file(), "--values: there is no file {}", file.display());
            values.files.push(real_path(file)?);
        }
        for argument in &self.set {
            let key = argument.split('=').next().unwrap_or_default().escape_debug();
            values.settings.extend(Setting::parse(argument).map_err(|why| anyhow!("--set {key}: {why}"))?);
        }
        Ok(values)
    }
}
