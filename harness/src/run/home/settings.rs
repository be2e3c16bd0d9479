//! What steps get of the user's home: copies of its settings, and variables that lead to the tools installed there.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::tree::Tree;

/// Each variable, with where the folder is when it is not set.
pub const XDG: [(&str, &str); 4] = [
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// Where version managers keep the programs that they have installed, and Go its toolchains.
const TOOLS: &str =
    "AQUA_ROOT_DIR=.local/share/aquaproj-aqua ASDF_DATA_DIR=.asdf GOENV_ROOT=.goenv GOMODCACHE=go/pkg/mod
    GOCACHE=.cache/go-build GOCACHE=Library/Caches/go-build MISE_DATA_DIR=.local/share/mise NODENV_ROOT=.nodenv
    MISE_STATE_DIR=.local/state/mise NVM_DIR=.nvm PROTO_HOME=.proto PYENV_ROOT=.pyenv RBENV_ROOT=.rbenv
    RUSTUP_HOME=.rustup SDKMAN_DIR=.sdkman TENV_ROOT=.tenv VOLTA_HOME=.volta";
/// Helm and Docker need these, however large.
const NEEDED: &str =
    ".cache/helm/repository .local/share/helm/plugins Library/Caches/helm/repository Library/helm/plugins
    Library/Preferences/helm .docker/cli-plugins/docker-buildx .docker/cli-plugins/docker-compose";
const NO_SETTINGS: [&str; 6] = [".cache", ".config", ".git", ".kube", ".local", ".Trash"];
const MOST_ENTRIES: usize = 100;
const MOST_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct UsersHome {
    pub folder: PathBuf,
    /// Looks a variable up in the user's environment.
    pub variable: fn(&str) -> Option<OsString>,
}

impl UsersHome {
    /// The variables of the tools that are installed, less those that the user has set.
    pub fn tools(&self) -> impl Iterator<Item = (&'static str, PathBuf)> {
        let folders = tools().map(|(variable, name)| (variable, self.path(Path::new(name))));
        folders.filter(|(variable, folder)| (self.variable)(variable).is_none() && folder.is_dir())
    }

    /// Each hidden entry and each in `.config` if it is small, and otherwise those of its own entries that are.
    pub fn settings(&self) -> Tree {
        let is_left_out =
            |name: &PathBuf| NO_SETTINGS.into_iter().chain(tools().map(|tool| tool.1)).any(|out| name == out);
        let is_setting = |name: &PathBuf| name.to_string_lossy().starts_with('.') && !is_left_out(name);
        let mut tree = Tree::new();
        for name in self.names_in("").filter(is_setting).chain(self.names_in(".config")) {
            let parts =
                if self.is_small(&name) { vec![name] } else { self.names_in(name).take(MOST_ENTRIES).collect() };
            tree.extend(parts.iter().filter(|part| self.is_small(part)).flat_map(|part| self.copies(part)));
        }
        tree.extend(NEEDED.split_whitespace().flat_map(|name| self.copies(Path::new(name))));
        tree
    }

    fn is_small(&self, name: &Path) -> bool {
        let found: Vec<_> =
            WalkDir::new(self.path(name)).follow_links(true).into_iter().take(MOST_ENTRIES + 1).collect();
        let sizes = found.iter().flatten().filter_map(|entry| entry.metadata().ok()).filter(|file| file.is_file());
        found.len() <= MOST_ENTRIES && sizes.map(|file| file.len()).sum::<u64>() <= MOST_BYTES
    }

    /// A link is followed, so that a write to its copy does not reach what it leads to.
    fn copies(&self, name: &Path) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let root = self.path(name);
        let found = WalkDir::new(&root).follow_links(true).into_iter().flatten();
        found.filter(|file| file.file_type().is_file() && File::open(file.path()).is_ok()).filter_map(move |file| {
            let name = name.iter().chain(file.path().strip_prefix(&root).ok()?).collect();
            Some((name, file.path().canonicalize().ok()?))
        })
    }

    fn names_in(&self, folder: impl Into<PathBuf>) -> impl Iterator<Item = PathBuf> {
        let folder = folder.into();
        self.path(&folder).read_dir().into_iter().flatten().flatten().map(move |entry| folder.join(entry.file_name()))
    }

    /// Where the user has what is usually at `name`.
    fn path(&self, name: &Path) -> PathBuf {
        let moved = XDG.into_iter().find_map(|(variable, usual)| {
            let folder = (self.variable)(variable).map(PathBuf::from).filter(|folder| folder.is_absolute())?;
            Some(folder.iter().chain(name.strip_prefix(usual).ok()?).collect())
        });
        moved.unwrap_or_else(|| self.folder.join(name))
    }
}

fn tools() -> impl Iterator<Item = (&'static str, &'static str)> {
    TOOLS.split_whitespace().filter_map(|tool| tool.split_once('='))
}
