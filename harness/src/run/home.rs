//! The home folder that steps see: the user's own, but for `.kube`.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

#[derive(Clone)]
pub struct Home(pub PathBuf);

impl Home {
    /// Makes, or brings up to date, a folder of links to each thing in the user's home.
    pub fn make(folder: PathBuf, real: Option<&Path>) -> Result<Self> {
        fs::create_dir_all(folder.join(".kube")).with_context(|| format!("could not make {}", folder.display()))?;
        for entry in real.and_then(|real| fs::read_dir(real).ok()).into_iter().flatten().flatten() {
            let link = folder.join(entry.file_name());
            if link.symlink_metadata().is_err() {
                symlink(entry.path(), &link).with_context(|| format!("could not make {}", link.display()))?;
            }
        }
        Ok(Self(folder))
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.0.join(".kube/config")
    }

    /// Replaces the kubeconfig, and forgets which types an earlier attempt's cluster served.
    pub fn start_over(&self, kubeconfig: &str) -> Result<()> {
        let path = self.kubeconfig();
        let _ = fs::remove_dir_all(self.0.join(".kube/cache/discovery"));
        // Removed first: a step may have put a link in its place.
        let _ = fs::remove_file(&path);
        let _ = fs::remove_file(path.with_extension("lock"));
        fs::create_dir_all(self.0.join(".kube"))
            .and_then(|()| OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path))
            .and_then(|mut file| file.write_all(kubeconfig.as_bytes()))
            .with_context(|| format!("could not write {}", path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_see_all_of_the_users_home_but_its_kubeconfig() {
        let real = tempfile::tempdir().unwrap();
        fs::create_dir(real.path().join(".kube")).unwrap();
        fs::write(real.path().join(".kube/config"), "production").unwrap();
        fs::write(real.path().join(".netrc"), "mine").unwrap();
        let state = tempfile::tempdir().unwrap();

        let home = Home::make(state.path().join("home"), Some(real.path())).unwrap();
        home.start_over("test").unwrap();

        assert_eq!(fs::read_to_string(home.0.join(".netrc")).unwrap(), "mine");
        assert_eq!(fs::read_to_string(home.kubeconfig()).unwrap(), "test");
        assert_eq!(fs::read_to_string(real.path().join(".kube/config")).unwrap(), "production");
    }
}
