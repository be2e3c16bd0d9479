//! Asking Helm about a chart. None of it touches a cluster.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use regex::Regex;
use serde_json::Value;
use unkind_core::chart::{Chart, Release};
use unkind_core::evidence::Object;
use walkdir::WalkDir;

use super::bounded::{self, PastLimit};
use super::yaml;
use crate::program::Program;

pub const DOWNLOAD: Duration = Duration::from_secs(300);

pub type TemplateResult = Result<Vec<Object>, Refusal>;

/// Why a chart did not render. It holds none of the user's secrets.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the chart lacks its dependencies")]
    LacksDependencies,
    #[error("the chart needs a value, so give it with --set or -f: {0}")]
    NeedsValue(String),
    #[error("the chart may render only on a cluster, so its values and images are not known: {0}")]
    NeedsCluster(String),
    #[error(transparent)]
    Endless(PastLimit),
    #[error("the chart does not render: {0}")]
    Other(String),
}

/// Unpacks a remote chart under `scratch`, and gives its folder.
pub async fn pull(reference: &str, version: Option<&str>, scratch: &Path) -> Result<PathBuf> {
    let folder = scratch.join("pulled");
    let pull = Program::new("helm").args(["pull", reference, "--untar", "--untardir"]).arg(&folder);
    pull.args(version.map(|version| format!("--version={version}"))).timeout(DOWNLOAD).output().await?;
    let mut unpacked = fs::read_dir(&folder)?.flatten().map(|entry| entry.path());
    unpacked.find(|path| path.join("Chart.yaml").exists()).context("the download holds no chart")
}

/// All its objects: CRDs, hooks and tests too.
pub async fn template(release: &Release) -> TemplateResult {
    let chart = release.chart().and_then(Chart::path).ok_or(Refusal::Other("it could not be fetched".into()))?;
    let head = ["template", "--include-crds", &release.name, &chart.to_string_lossy()].map(String::from);
    let namespace = release.namespace.iter().map(|name| format!("--namespace={name}"));
    let ended = bounded::helm(head.into_iter().chain(value_flags(release)).chain(namespace).collect()).await;
    let ended = ended.map_err(|error| {
        error.downcast().map_or_else(|other| Refusal::Other(format!("{other:#}")), Refusal::Endless)
    })?;
    if ended.succeeded {
        return yaml::objects(&ended.output).map_err(|error| Refusal::Other(format!("{error:#}")));
    }
    let said = ended.errors.split_once("Error: ").map_or(ended.errors.as_str(), |(_, said)| said);
    Err(refusal(release.values.without_secrets(said.split("Use --debug").next().unwrap_or_default().trim()), chart))
}

/// The release's values as Helm's arguments, secrets and all.
pub fn value_flags(release: &Release) -> Vec<String> {
    let files = release.values.files.iter().map(|file| format!("--values={}", file.display()));
    files
        .chain(release.values.settings.iter().map(|setting| format!("{}={}", setting.flag, setting.assignment())))
        .collect()
}

/// The chart's defaults under the values files.
pub async fn values(release: &Release) -> Result<Value> {
    let chart = release.chart().and_then(Chart::path).context("it could not be fetched")?;
    let mut documents = yaml::documents(&Program::new("helm").args(["show", "values"]).arg(chart).output().await?)?;
    for file in &release.values.files {
        documents.extend(yaml::read(file)?);
    }
    let mut values = Value::Null;
    documents.into_iter().filter(Value::is_object).for_each(|more| merge(&mut values, more));
    Ok(values)
}

fn merge(values: &mut Value, more: Value) {
    match more {
        Value::Object(more) if values.is_object() => {
            more.into_iter().for_each(|(key, value)| merge(&mut values[key], value));
        }
        more => *values = more,
    }
}

fn refusal(said: String, chart: &Path) -> Refusal {
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
        let refusal = r"execution error at \([^/]+/([^:]+):(\d+):\d+\)|values don't meet the spec|at <\.Values\.";
        Regex::new(refusal).expect("the pattern is valid")
    });
    if said.contains("missing in charts/ directory") {
        return Refusal::LacksDependencies;
    }
    let Some(found) = REFUSAL.captures(&said) else { return Refusal::Other(said) };
    let Some((template, line)) = found.get(1).zip(found.get(2)) else { return Refusal::NeedsValue(said) };
    match required_values(&chart.join(template.as_str()), line.as_str()) {
        Some(values) => Refusal::NeedsValue(format!("{values}: {said}")),
        None if may_refuse_for_its_cluster(chart) => Refusal::NeedsCluster(said),
        None => Refusal::NeedsValue(said),
    }
}

/// The chart's own message need not name the value, but the line that requires it does.
fn required_values(template: &Path, line: &str) -> Option<String> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.Values\.([\w.]+)").expect("the pattern is valid"));
    let template = fs::read_to_string(template).ok()?;
    let line = template.lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?)?;
    let action = line.split("{{").find(|action| action.contains("required"))?;
    let values: Vec<_> = VALUE.captures_iter(action).map(|value| value[1].to_owned()).collect();
    (!values.is_empty()).then(|| values.join(" or "))
}

/// Whether a template both asks about the cluster and refuses. With no cluster, it gets no true answer.
fn may_refuse_for_its_cluster(chart: &Path) -> bool {
    let files = WalkDir::new(chart.join("templates")).into_iter().flatten();
    files.filter_map(|file| fs::read_to_string(file.path()).ok()).any(|text| {
        let has_any = |words: [&str; 2]| words.iter().any(|word| text.contains(word));
        has_any(["lookup ", ".Capabilities"]) && has_any(["fail ", "required "])
    })
}
