//! From the text of a file to suites.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::steps::{SideStep, Steps};
use super::variables::Variables;
use super::{BASELINE, HealthSpec, Host, Overrides, Scenario, Step, Suite, cluster, images, matrix, scenarios};
use crate::class::Class;
use crate::format::schema::{Later, TextOr};
use crate::format::spelling::{self, Count, Name};
use crate::format::{Field, FileProblem, Invalid, Names, SourceFile, limits, quoted, yaml};
use crate::platform::Platform;

/// A suite for unkind: what to install on a kind cluster, and under which faults.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "unkind suite")]
#[expect(dead_code, reason = "a `Later` is read from the tree")]
struct Document {
    /// The version of the suite format.
    #[schemars(extend("enum" = [1, "1", "1.0"]), with = "serde_json::Value")]
    version: String,
    /// Names the suite in reports. It must be unique among the suites of a run.
    #[serde(with = "Name")]
    name: String,
    /// Variants of this suite. Each key has a list of values or a glob of files, and steps see it as a variable.
    ///
    /// Each combination is a suite with its own baseline, named like `exporter[values=ci/ha-values.yaml,tag=1.10]`.
    /// Adding a value leaves the other names as they were, but adding or moving a key changes them.
    ///
    /// A value with `*` is a glob over files, and so is a value outside a list with `?` or `[`. Matches are sorted, and
    /// a glob that matches nothing is an error. Write `\*` for a literal `*`.
    ///
    /// Steps see the key `values` as `$values`, `$VALUES` and `$UNKIND_MATRIX_VALUES`, with `_` for `-` in the last
    /// two. The bare upper-case name is left out where the shell or a tool depends on it: `PATH`, `HOME`, `USER`,
    /// `LANG` and the like, and names that start with `BASH`, `DOCKER_`, `GITHUB_`, `HELM_`, `KIND_`, `LC_`, `LD_`,
    /// `RUNNER_`, `SSH_`, `UNKIND_` or `XDG_`.
    matrix: Option<Later<BTreeMap<String, Vec<String>>>>,
    /// Variables for the steps. A value may hold `${NAME}`.
    ///
    /// `${NAME}` is replaced in `env`, `images` and `cluster`, and never in a command, where the shell does that. It is
    /// looked up in the entries of `env` above it, then in the matrix, and then in unkind's own environment. An unset
    /// variable is an error. Write `$${` for a literal `${`. Inside YAML's `[...]` or `{...}`, quote a value that holds
    /// `${`.
    ///
    /// `env` cannot set `HOME`, `KUBECONFIG` or the other variables that each step gets.
    env: Option<Later<BTreeMap<String, Option<String>>>>,
    /// Variables whose values are masked in every output, besides those whose names look secret.
    ///
    /// Without being listed, these are also replaced by `[masked:N]`, whether raw, in base64, or escaped for JSON or a
    /// URL: the data of each Secret in the cluster or refused by the API server, passwords inside it as in a
    /// `.dockerconfigjson`, and variables with names such as `API_TOKEN` or `PGPASSWORD`. Private keys, JSON web
    /// tokens, passwords in URLs and Helm's release records are recognised by their form. Verdicts are decided before
    /// masking.
    ///
    /// A short password that is a common word, such as `admin`, and one that is also an object's name, are masked only
    /// where they are given as a password. A short user name or port is not masked. With `-v`, a value that a step
    /// prints well before it creates the Secret shows on the terminal. With `--reuse`, what is remembered of `setup` is
    /// stored on the cluster's own node.
    #[serde(default)]
    secrets: Vec<String>,
    /// The kind cluster. Default: one node.
    cluster: Option<Later<cluster::Cluster>>,
    /// Images from Docker, which the nodes pull by these names. They pull all others from their own registries.
    images: Option<Later<Vec<TextOr<images::Image>>>>,
    /// Platforms that the software promises, such as `linux/arm64`. After the suite's other scenarios, each gets one
    /// named like `platform-arm64`, which [checks](platforms.md) all that the attempts brought onto the nodes.
    platforms: Option<Later<Vec<String>>>,
    /// Steps that run once for each cluster, without faults. What they install stays, and their failure is an `error`.
    /// They take `name`, `run` and `timeout`, or are a bare command.
    setup: Option<Later<Vec<TextOr<SideStep<false>>>>>,
    /// The commands under test, in order.
    steps: Vec<Step>,
    /// An uninstall, which is run and judged after the health check. Its steps take `name`, `run`, `timeout`, `retry`
    /// and `expect`, or are a bare command. A note lists what it left behind.
    teardown: Option<Later<Vec<TextOr<SideStep<true>>>>>,
    /// What must hold after the steps.
    #[serde(default)]
    healthy: HealthSpec,
    /// What to try after the baseline, which has no faults.
    scenarios: Option<Later<Vec<scenarios::Scenario>>>,
    /// Attempts of the baseline. Default 1.
    #[serde(default, with = "Count")]
    repeat: Option<u32>,
    /// The class with which the baseline is known to fail.
    #[serde(default, with = "spelling::Class")]
    known_failure: Option<Class>,
}

pub fn schema() -> serde_json::Value {
    crate::format::schema::of::<Document>()
}

/// Reads a suite that names no file and no variable from outside. A matrix gives one suite for each variant.
pub fn parse(text: &str, file: &Path, overrides: &Overrides) -> Result<Vec<Suite>, Invalid> {
    read([Ok((file, text.to_owned()))], overrides, &())
}

/// Reads the suites of a run from their files' texts. The problems of getting those are reported with the rest.
pub fn read<'a>(
    files: impl IntoIterator<Item = Result<(&'a Path, String), FileProblem>>,
    overrides: &Overrides,
    host: &dyn Host,
) -> Result<Vec<Suite>, Invalid> {
    let (mut suites, mut problems) = (Vec::new(), Vec::new());
    let mut owners: HashMap<String, &Path> = HashMap::new();
    for file in files {
        let Ok((file, text)) = file.map_err(|problem| problems.push(problem)) else { continue };
        let source = SourceFile::new(file);
        let root = source.document(&text);
        if let Some(top) = root.as_ref().map(|root| source.field("the suite", root)).filter(|top| is_this_format(*top))
        {
            let document: Document = top.read();
            let name = document.name.clone();
            let variants = variants(document, top, file, overrides, host);
            let mut names = std::iter::once(&name).chain(variants.iter().map(|suite| &suite.name));
            if let Some(name) = names.find(|name| *owners.entry((*name).clone()).or_insert(file) != file) {
                let (name, owner) = (quoted(name), owners[name].display());
                top.get("name").flag(format_args!("the suite name {name} is taken by {owner}; rename one of them"));
            }
            suites.extend(variants);
        }
        problems.extend(source.problems.into_inner());
    }
    if problems.is_empty() { Ok(suites) } else { Err(Invalid::new(problems)) }
}

/// The keys of another format would each be reported as unknown, and bury the one problem that matters.
fn is_this_format(top: Field<'_>) -> bool {
    if top.has("apiVersion") && !top.has("steps") {
        top.get("apiVersion")
            .flag("this is a manifest, a chart or a kind config, not a suite; `unkind init` writes a suite");
        return false;
    }
    let Some(other) = top.get("version").text().filter(|version| !matches!(version.trim(), "1" | "1.0")) else {
        return true;
    };
    top.get("version").flag(format_args!(
        "this unkind reads suite format 1, not {}; write `version: 1`, or upgrade unkind for a newer format",
        quoted(&other)
    ));
    false
}

fn variants(mut document: Document, top: Field<'_>, file: &Path, overrides: &Overrides, host: &dyn Host) -> Vec<Suite> {
    let folder = host.folder_of(file);
    let steps = Steps::check(document.steps, top);
    document.healthy.check(top.get("healthy"));
    for (name, item) in document.secrets.iter().zip(top.get("secrets").items()) {
        if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
            item.flag("write only the variable's name, as in API_TOKEN");
        }
    }
    let platform = |item: Field<'_>| item.text()?.parse().map_err(|problem: String| item.flag(problem)).ok();
    let platforms: Vec<Platform> = top.get("platforms").items().into_iter().filter_map(platform).collect();
    for name in top.get("scenarios").items().into_iter().filter(|_| !platforms.is_empty()).map(|item| item.get("name"))
    {
        if platforms.iter().any(|platform| name.is_text() && name.text() == Some(platform.check_name())) {
            name.flag("the check of `platforms` has this name; choose another");
        }
    }
    let baseline = Scenario {
        name: BASELINE.to_owned(),
        line: top.get("steps").key_at.line,
        faults: Vec::new(),
        repeat: document.repeat.unwrap_or(1),
        known_failure: document.known_failure,
        skip_if_not_hit: false,
    };

    let room = Cell::new(limits::ALL_VARIANTS_BYTES);
    let mut clusters = cluster::ClusterReader { folder: &folder, overrides, host, configs: HashMap::new() };
    let (mut scenarios_by_nodes, mut names, mut suites) = (HashMap::new(), Names::default(), Vec::new());
    for variant in matrix::read(top, &folder, host).variants() {
        let variables = Variables::read(top, &variant, &room, host);
        let image = |item| images::read(Field { node: &variables.filled(item), ..item }, &folder, host);
        let images = top.get("images").items().into_iter().filter_map(image).collect();
        let cluster = clusters.read(top, &variables);
        let scenarios = scenarios_by_nodes
            .entry(cluster.as_ref().map(|cluster| cluster.config.nodes.clone()))
            .or_insert_with_key(|nodes| scenarios::read(top.get("scenarios"), &steps, nodes.as_deref()));
        let Some(cluster) = cluster else { continue };
        steps.check_drains(top, &cluster.config.nodes);
        let name = variant.name(&document.name);
        names.claim(&name, top.get("matrix"), "variant");
        suites.push(Suite {
            name,
            file: file.to_owned(),
            folder: folder.clone(),
            variant: variant.values(),
            env: variables.into_env(),
            secrets: document.secrets.clone(),
            cluster,
            images,
            platforms: platforms.clone(),
            setup: steps.setup.clone(),
            steps: steps.main.clone(),
            teardown: steps.teardown.clone(),
            healthy: document.healthy.clone(),
            scenarios: [std::slice::from_ref(&baseline), scenarios].concat(),
        });
    }
    suites
}

/// The top-level keys of a file and their text. Where the YAML is broken, those that start a line.
pub fn top_keys(text: &str) -> Vec<(String, String)> {
    if let Ok((documents, _)) = yaml::parse(text) {
        let source = SourceFile::new(Path::new(""));
        let fields = documents.iter().filter_map(|root| source.field("", root).entries()).flatten();
        return fields.map(|field| (field.key.to_owned(), field.read())).collect();
    }
    let unquote = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
    let pairs =
        text.lines().filter(|line| !line.starts_with([' ', '\t', '#', '-'])).filter_map(|line| line.split_once(':'));
    pairs.map(|(key, rest)| (unquote(key), unquote(rest.split('#').next().unwrap_or(rest)))).collect()
}
