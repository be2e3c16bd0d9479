//! A repository of charts: finding them, and telling which of them a change has touched.

mod charts;
mod git;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::chart::real_path;
pub use charts::holds_charts;
use charts::{is_chart, is_library};
use git::Base;

/// One thing to explore.
#[derive(Debug, PartialEq)]
pub struct Member {
    /// As the user would write it.
    pub path: PathBuf,
    /// A copy of the same chart as it was at the base.
    pub base: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Members {
    pub members: Vec<Member>,
    /// Each gets a folder of its own, also when only one has changed.
    pub are_several: bool,
    pub notes: Vec<String>,
}

/// What `paths` name or hold. With `since`, only the charts that changed, whose bases are copied under `copies`.
pub async fn members(paths: &[PathBuf], since: Option<&str>, copies: &Path) -> Result<Members> {
    let (mut found, mut notes) = (Vec::<PathBuf>::new(), Vec::new());
    let mut are_several = paths.len() > 1;
    for path in paths {
        let named = if holds_charts(path) {
            charts::under(path)
        } else if is_library(path) {
            let users = charts::users_of(path)?;
            ensure!(
                !users.is_empty(),
                "{} is a library chart, and no chart beside it uses it: name one that does",
                path.display()
            );
            users
        } else {
            vec![path.clone()]
        };
        are_several |= named != std::slice::from_ref(path);
        for path in named.into_iter().filter(|path| !is_library(path)) {
            if found.iter().all(|other| real_path(other).ok() != real_path(&path).ok()) {
                found.push(path);
            }
        }
    }
    let Some(since) = since else {
        ensure!(
            !found.is_empty(),
            "there are only library charts, which cannot be installed: name a chart that uses them"
        );
        return Ok(Members {
            members: found.into_iter().map(|path| Member { path, base: None }).collect(),
            are_several,
            notes,
        });
    };

    let base = Base::find(since, &paths[0]).await?;
    let is_asked_for =
        |chart: &PathBuf| paths.iter().any(|path| real_path(path).is_ok_and(|path| chart.starts_with(path)));
    let deleted: Vec<_> = base.deleted_charts().into_iter().filter(is_asked_for).collect();
    notes.extend(deleted.iter().map(|chart| format!("{} is gone since {since}", base.show(chart))));
    let mut members = Vec::new();
    for path in found {
        let real = real_path(&path)?;
        let chart = if real.ends_with("Chart.yaml") { real.with_file_name("") } else { real };
        if deleted.contains(&chart) {
            continue;
        }
        if !is_chart(&chart) || !base.holds(&chart) {
            // What a suite or a kustomization is made of cannot be told from its path.
            notes.push(format!(
                "--since applies to the charts of this repository, so {} is explored in full",
                path.display()
            ));
            members.push(Member { path, base: None });
        } else if charts::with_dependencies(&chart).iter().any(|folder| base.has_changes_in(folder)) {
            members.push(Member { path, base: base.copy_of(&chart, copies).await? });
        }
    }
    Ok(Members { members, are_several, notes })
}
