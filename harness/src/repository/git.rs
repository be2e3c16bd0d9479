//! Asking git what changed since a commit. It works on a copy of the index, so the user's own state stays as it is.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::chart::real_path;
use crate::program::{self, Program};

/// The merge base, and how the working tree differs from it. All paths are absolute.
pub struct Base {
    root: PathBuf,
    commit: String,
    /// Added, changed, removed, or not yet tracked.
    changed: Vec<PathBuf>,
    /// From each file's new path to its old one.
    renamed: BTreeMap<PathBuf, PathBuf>,
    /// The folders that had a Chart.yaml.
    charts: Vec<PathBuf>,
    scratch: TempDir,
}

impl Base {
    /// In the repository that holds `place`, which may have been deleted.
    pub async fn find(reference: &str, place: &Path) -> Result<Self> {
        let place = real_path(place)?;
        let folder = place.ancestors().find(|folder| folder.is_dir()).unwrap_or(&place);
        let root = match Program::new("git").folder(folder).args(["rev-parse", "--show-toplevel"]).output().await {
            Ok(root) => real_path(Path::new(root.trim_end_matches('\n')))?,
            Err(error) if program::is_missing(&error) => bail!("--since needs git: install it"),
            Err(error) => {
                return Err(error.context(format!("--since needs {} to be in a git repository", place.display())));
            }
        };
        let (commit, scratch) = (merge_base(&root, reference).await?, tempfile::tempdir()?);
        let mut base =
            Self { root, commit, changed: Vec::new(), renamed: BTreeMap::new(), charts: Vec::new(), scratch };
        base.compare().await?;
        Ok(base)
    }

    async fn compare(&mut self) -> Result<()> {
        let index = Program::new("git").folder(&self.root).args(["rev-parse", "--git-path", "index"]).output().await?;
        let (index, copy) = (self.root.join(index.trim_end_matches('\n')), self.scratch.path().join("index"));
        fs::copy(&index, &copy).context("cannot copy git's index")?;
        // By the index's time, git knows which files may have changed in the same instant as it did.
        fs::File::options().write(true).open(&copy)?.set_modified(index.metadata()?.modified()?)?;

        let diff =
            self.list(&["diff", "--name-status", "--find-renames", "--no-ext-diff", "-z", &self.commit, "--"]).await?;
        let mut words = diff.iter();
        while let Some((status, path)) = words.next().zip(words.next()) {
            self.changed.push(self.root.join(path));
            if let Some(new) = status.starts_with(['R', 'C']).then(|| words.next()).flatten() {
                self.changed.push(self.root.join(new));
                self.renamed.insert(self.root.join(new), self.root.join(path));
            }
        }
        let untracked = self.list(&["ls-files", "--others", "--exclude-standard", "-z"]).await?;
        self.changed.extend(untracked.iter().map(|path| self.root.join(path)));
        let files = self.list(&["ls-tree", "-r", "--name-only", "-z", &self.commit]).await?;
        let files = files.iter().map(|file| self.root.join(file));
        self.charts =
            files.filter(|file| file.ends_with("Chart.yaml")).filter_map(|file| Some(file.parent()?.into())).collect();
        Ok(())
    }

    fn git(&self, index: &str) -> Program {
        Program::new("git").folder(&self.root).env("GIT_INDEX_FILE", self.scratch.path().join(index))
    }

    async fn list(&self, arguments: &[&str]) -> Result<Vec<String>> {
        let output = self.git("index").args(arguments).output().await?;
        Ok(output.split_terminator('\0').map(String::from).collect())
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.root)
    }

    pub fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }

    /// git names a submodule by its folder alone.
    pub fn has_changes_in(&self, folder: &Path) -> bool {
        self.changed.iter().any(|path| path.starts_with(folder) || folder.starts_with(path))
    }

    /// Also those that were renamed.
    pub fn deleted_charts(&self) -> Vec<PathBuf> {
        self.charts.iter().filter(|chart| !chart.join("Chart.yaml").exists()).cloned().collect()
    }

    /// The chart as it was, in a copy of the whole commit under `copies`. `None` for a new chart.
    pub async fn copy_of(&self, chart: &Path, copies: &Path) -> Result<Option<PathBuf>> {
        let in_copy = |chart: &Path| copies.join(&self.commit).join(chart.strip_prefix(&self.root).unwrap_or(chart));
        let deleted = self.deleted_charts();
        if self.charts.iter().any(|old| old == chart) || !deleted.is_empty() {
            self.check_out(copies).await?;
        }
        let name =
            |chart: &Path| Some(crate::chart::yaml::read(&chart.join("Chart.yaml")).ok()?.pop()?["name"].clone());
        let was_moved_here =
            |old: &&PathBuf| self.renamed.iter().any(|(to, from)| to.starts_with(chart) && from.starts_with(old));
        let old = (self.charts.iter().find(|old| *old == chart))
            .or_else(|| deleted.iter().find(|old| name(&in_copy(old)) == name(chart)))
            .or_else(|| deleted.iter().find(was_moved_here));
        Ok(old.map(|old| in_copy(old)))
    }

    /// All of it, since charts reach each other and shared files by relative paths. Copies of other commits go.
    async fn check_out(&self, copies: &Path) -> Result<()> {
        if self.scratch.path().join("base-index").exists() {
            return Ok(());
        }
        crate::claim::remove_all(copies).with_context(|| format!("cannot clear {}", copies.display()))?;
        let prefix = format!("--prefix={}/", real_path(copies)?.join(&self.commit).display());
        self.git("base-index").args(["read-tree", &self.commit]).output().await?;
        self.git("base-index").args(["checkout-index", "--all", "--force", &prefix]).output().await.map(drop)
    }
}

async fn merge_base(root: &Path, reference: &str) -> Result<String> {
    let git = async |arguments: &[&str]| {
        let output = Program::new("git").folder(root).args(arguments).output().await;
        output.ok().map(|output| output.trim().to_owned())
    };
    let commit =
        git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{reference}^{{commit}}")]).await;
    if let Some(commit) = &commit
        && let Some(base) = git(&["merge-base", commit, "HEAD"]).await
    {
        return Ok(base);
    }
    let branch = reference.strip_prefix("origin/").unwrap_or(reference);
    if git(&["rev-parse", "--is-shallow-repository"]).await.as_deref() == Some("true") {
        bail!(
            "--since {reference}: this clone is shallow, and lacks the commit that it shares with {reference}: run \
             `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`"
        );
    }
    match commit {
        Some(_) => bail!("--since {reference}: it shares no commit with HEAD"),
        None => bail!(
            "--since {reference}: git knows no such commit: run `git fetch origin {branch}`, and name origin/{branch}"
        ),
    }
}
