//! Making a folder hold exactly what is wanted, by changing only what differs.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use crate::claim;

/// kubectl checks what it keeps here against the server, and is slower without it.
const SPARED: &str = ".kube/cache";

/// By relative path, so a folder comes before what is in it.
pub type Tree = BTreeMap<PathBuf, Entry>;

pub enum Entry {
    Folder,
    LinkTo(PathBuf),
    CopyOf(PathBuf),
    ScriptThatRuns(PathBuf),
    /// A socket or a pipe, which cannot be copied.
    HardLinkTo(PathBuf),
}

/// What is in `root`, if that exists.
pub fn read(root: &Path) -> Tree {
    let spared = root.join(SPARED);
    let is_spared = |found: &DirEntry| found.path() == spared && found.file_type().is_dir();
    let found = WalkDir::new(root).min_depth(1).into_iter().filter_entry(|found| !is_spared(found));
    let entries = found.flatten().filter_map(|found| {
        let (path, kind) = (found.path(), found.file_type());
        let entry = if kind.is_dir() {
            Entry::Folder
        } else if kind.is_symlink() {
            Entry::LinkTo(fs::read_link(path).ok()?)
        } else if kind.is_file() {
            Entry::CopyOf(path.into())
        } else {
            Entry::HardLinkTo(path.into())
        };
        Some((path.strip_prefix(root).ok()?.into(), entry))
    });
    entries.collect()
}

/// It follows no link, so nothing outside `root` is changed.
pub fn write(root: &Path, mut wanted: Tree) -> Result<()> {
    let folders: Vec<PathBuf> = wanted.keys().flat_map(|name| name.ancestors().skip(1)).map(Path::to_owned).collect();
    for folder in folders {
        wanted.entry(folder).or_insert(Entry::Folder);
    }
    if root.is_symlink() {
        fs::remove_file(root)?;
    }
    fs::create_dir_all(root).with_context(|| format!("could not make {}", root.display()))?;
    for name in read(root).keys() {
        let path = root.join(name);
        if !wanted.get(name).is_some_and(|entry| entry.is_at(&path)) {
            claim::remove_all(&path).with_context(|| format!("could not remove {}", path.display()))?;
        }
    }
    let is_folder = |name: &Path| matches!(wanted.get(name), Some(Entry::Folder));
    for (name, entry) in wanted.iter().filter(|(name, _)| name.ancestors().skip(1).all(is_folder)) {
        let path = root.join(name);
        if path.symlink_metadata().is_err() {
            entry.make(&path).with_context(|| format!("could not make {}", path.display()))?;
        }
    }
    Ok(())
}

impl Entry {
    pub fn is_at(&self, path: &Path) -> bool {
        let Ok(found) = path.symlink_metadata() else { return false };
        let stamp = |file: &fs::Metadata| (file.mode(), file.len(), file.modified().ok());
        match self {
            Self::Folder => found.is_dir(),
            Self::LinkTo(target) => fs::read_link(path).is_ok_and(|found| found == *target),
            Self::CopyOf(original) => original.metadata().is_ok_and(|original| stamp(&original) == stamp(&found)),
            Self::ScriptThatRuns(program) => fs::read_to_string(path).is_ok_and(|found| found == script(program)),
            Self::HardLinkTo(original) => original.metadata().is_ok_and(|original| original.ino() == found.ino()),
        }
    }

    fn make(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::Folder => DirBuilder::new().mode(0o700).create(path),
            Self::LinkTo(target) => symlink(target, path),
            // Such as a lock file of a program that the user has running.
            Self::CopyOf(original) if !original.exists() => Ok(()),
            Self::CopyOf(original) => {
                fs::copy(original, path)?;
                File::open(path)?.set_modified(original.metadata()?.modified()?)
            }
            Self::ScriptThatRuns(program) => {
                fs::write(path, script(program))?;
                fs::set_permissions(path, Permissions::from_mode(0o700))
            }
            Self::HardLinkTo(original) => fs::hard_link(original, path),
        }
    }
}

fn script(program: &Path) -> String {
    format!("#!/bin/sh\nexec {} \"$@\"\n", shlex::try_quote(&program.to_string_lossy()).unwrap_or_default())
}
