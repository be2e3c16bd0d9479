//! The home folder that steps see: the user's own but for `.kube`, and for each attempt as `setup` left it.

#[cfg(test)]
mod tests;
mod tree;
mod users;

use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use self::tree::{Entry, Tree};

/// Where they name a place in the user's home, they would lead steps around ours.
const XDG: [&str; 4] = ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];

#[derive(Clone)]
pub struct Home {
    folder: PathBuf,
    users: Option<PathBuf>,
}

impl Home {
    pub fn new(folder: PathBuf, users: Option<PathBuf>) -> Self {
        Self { folder, users }
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join(".kube/config")
    }

    /// What leads a step here.
    pub fn variables(&self) -> Vec<(String, OsString)> {
        let moved = XDG.into_iter().filter_map(|name| {
            let inherited = PathBuf::from(std::env::var_os(name)?);
            Some((name, self.folder.join(inherited.strip_prefix(self.users.as_ref()?).ok()?)))
        });
        let own = [("HOME", self.folder.clone()), ("KUBECONFIG", self.kubeconfig())];
        moved.chain(own).map(|(name, path)| (name.into(), path.into())).collect()
    }

    /// Saves what `setup` has made or changed, as part of every later start.
    pub fn keep_changes(&self) -> Result<()> {
        let (users, mut now) = (self.as_the_user_has_it(), tree::read(&self.folder));
        let is_new = |name: &&PathBuf| !users.get(*name).is_some_and(|entry| entry.is_at(&self.folder.join(name)));
        let changed = now.keys().filter(is_new).flat_map(|name| name.ancestors().map(Path::to_owned));
        let changed: Vec<_> = changed.collect();
        tree::write(&self.kept(), &changed.iter().filter_map(|name| now.remove_entry(name)).collect())
    }

    /// Undoes what an earlier attempt did here, and replaces the kubeconfig.
    pub fn start_over(&self, kubeconfig: &str) -> Result<()> {
        let mut wanted = self.as_the_user_has_it();
        wanted.extend(tree::read(&self.kept()));
        wanted.insert(".kube".into(), Entry::Folder(0o700));
        wanted.remove(Path::new(".kube/config"));
        tree::write(&self.folder, &wanted)?;
        // The types that an earlier attempt's cluster served.
        let _ = fs::remove_dir_all(self.folder.join(".kube/cache/discovery"));
        let path = self.kubeconfig();
        let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path);
        file.and_then(|mut file| file.write_all(kubeconfig.as_bytes()))
            .with_context(|| format!("could not write {}", path.display()))
    }

    fn as_the_user_has_it(&self) -> Tree {
        self.users.as_deref().map(users::stand_in).unwrap_or_default()
    }

    fn kept(&self) -> PathBuf {
        self.folder.with_file_name("home-after-setup")
    }
}
