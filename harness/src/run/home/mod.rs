//! The home folder that steps see. It has no link to the user's own, and each attempt finds it as `setup` left it.

mod settings;
#[cfg(test)]
mod tests;
mod tree;

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use self::settings::{UsersHome, XDG};
use self::tree::Tree;

/// Both are beside the home. kubectl checks its cache against the server, and is slower without it.
const KEPT: &str = "home-after-setup";
const CACHE: &str = "kube-cache";

#[derive(Clone)]
pub struct Home {
    folder: PathBuf,
    users: Option<UsersHome>,
}

impl Home {
    pub fn new(folder: PathBuf, users: Option<PathBuf>) -> Self {
        Self { folder, users: users.map(|folder| UsersHome { folder, variable: |name| std::env::var_os(name) }) }
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join(".kube/config")
    }

    /// What leads a step here, and to the user's tools.
    pub fn variables(&self) -> impl Iterator<Item = (String, OsString)> {
        let mut paths = vec![("HOME", self.folder.clone()), ("KUBECONFIG", self.kubeconfig())];
        paths.push(("KUBECACHEDIR", self.folder.with_file_name(CACHE)));
        if let Some(users) = &self.users {
            let inherited = XDG.into_iter().filter(|(name, _)| (users.variable)(name).is_some());
            paths.extend(inherited.map(|(name, usual)| (name, self.folder.join(usual))));
            paths.extend(users.tools().chain([("UNKIND_REAL_HOME", users.folder.clone())]));
        }
        paths.into_iter().map(|(name, path)| (name.into(), path.into()))
    }

    /// Saves what `setup` has made or changed, as part of every later start.
    pub fn keep_changes(&self) -> Result<()> {
        let (settings, mut changed) = (self.settings(), tree::read(&self.folder));
        changed.retain(|name, path| !settings.get(name).is_some_and(|original| tree::is_copy(original, path)));
        tree::write(&self.folder.with_file_name(KEPT), &changed)
    }

    /// Undoes what an earlier attempt did here, and replaces the kubeconfig.
    pub fn start_over(&self, kubeconfig: &str) -> Result<()> {
        let mut wanted = self.settings();
        wanted.extend(tree::read(&self.folder.with_file_name(KEPT)));
        // Any folder will do as the original of an empty one.
        wanted.insert(".kube".into(), "/".into());
        wanted.remove(Path::new(".kube/config"));
        tree::write(&self.folder, &wanted)?;
        // The types that an earlier attempt's cluster served.
        let _ = fs::remove_dir_all(self.folder.with_file_name(CACHE).join("discovery"));
        let path = self.kubeconfig();
        fs::write(&path, kubeconfig).with_context(|| format!("could not write {}", path.display()))?;
        Ok(fs::set_permissions(&path, Permissions::from_mode(0o600))?)
    }

    fn settings(&self) -> Tree {
        let mut settings = self.users.as_ref().map(UsersHome::settings).unwrap_or_default();
        // `XDG_STATE_HOME` may put this very folder among them.
        settings.retain(|_, original| !original.starts_with(&self.folder));
        settings
    }
}
