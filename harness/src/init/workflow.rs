//! The GitHub workflow that runs a suite on amd64 and arm64.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{HopelessLeg, create};
use crate::chart::real_path;
use unkind_core::suite::yaml_text;

/// Valid workflows as they stand, so that `make lint` can give them to actionlint.
const CHARTS_TEMPLATE: &str = include_str!("../../templates/charts-workflow.yml");
const TEMPLATE: &str = include_str!("../../templates/workflow.yml");
const FILE: &str = ".github/workflows/unkind.yml";

pub struct Workflow {
    pub path: PathBuf,
    pub warnings: Vec<String>,
    text: String,
}

impl Workflow {
    /// Writes nothing, so that a refusal can come before the suite is written. The suite need not exist yet.
    pub fn for_suite(suite: &Path) -> Result<Self> {
        Self::new(TEMPLATE, suite)
    }

    /// One that explores the changed charts of a folder.
    pub fn for_charts(folder: &Path) -> Result<Self> {
        Self::new(CHARTS_TEMPLATE, folder)
    }

    fn new(template: &str, suite: &Path) -> Result<Self> {
        let (suite, here) = (real_path(suite)?, real_path(Path::new("."))?);
        // GitHub reads workflows only at the top of a repository. Before `git init`, that is taken to be here.
        let root = suite.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
        let inside = suite.strip_prefix(root).ok().with_context(|| {
            format!(
                "{} is outside the repository, where a workflow cannot reach it: choose another --out",
                suite.display()
            )
        })?;
        // The action takes one trimmed path a line, and GitHub evaluates `${{` even inside quotes.
        let is_text = |name: &&str| !name.contains(char::is_control) && !name.contains("${{") && name.trim() == *name;
        let inside = inside.to_str().filter(is_text).with_context(|| {
            format!("a workflow cannot name {inside:?} as plain text: choose a simpler name with --out")
        })?;

        let path = root.strip_prefix(&here).unwrap_or(root).join(FILE);
        ensure!(
            path.symlink_metadata().is_err(),
            "{} already exists, and init overwrites nothing: add this to its `suites` or `path`, and leave out --github",
            path.display()
        );
        let mut text = template.replace("@VERSION", concat!("@v", env!("CARGO_PKG_VERSION")));
        let mut warnings = Vec::new();
        match repository() {
            Some(repository) => text = text.replace("OWNER/unkind", repository),
            None => warnings.push(format!(
                "this build does not know where unkind is published: in {}, replace OWNER with the GitHub account that you got unkind from",
                path.display()
            )),
        }
        Ok(Self {
            path,
            warnings,
            text: text.replace("SUITE", &yaml_text(if inside.is_empty() { "." } else { inside })),
        })
    }

    pub fn leave_out(&mut self, HopelessLeg { arch, why }: &HopelessLeg) {
        let row = format!("- {{arch: {arch},");
        let kept: String =
            self.text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(&row)).collect();
        let other = if arch == "arm64" { "amd64" } else { "arm64" };
        self.text = kept
            .replace("expect: amd64,arm64", &format!("expect: {other}"))
            .replace("for both architectures", "for all legs");
        self.warnings.push(format!("the workflow has no {arch} leg, as that could only fail. {why}"));
    }

    pub fn write(&self) -> Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)
            .and_then(|()| create(&self.path, &self.text))
            .with_context(|| format!("could not write {}", self.path.display()))
    }
}

/// `OWNER/NAME` of the action: the repository whose release built this binary, or else the package's own.
fn repository() -> Option<&'static str> {
    option_env!("UNKIND_REPOSITORY").or_else(|| env!("CARGO_PKG_REPOSITORY").strip_prefix("https://github.com/"))
}
