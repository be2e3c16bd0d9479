//! Making a folder hold exactly what is wanted, by changing only what differs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::claim;

/// By relative path, the original of each entry. A folder comes before what is in it.
pub type Tree = BTreeMap<PathBuf, PathBuf>;

/// What is in `root`, if that exists.
pub fn read(root: &Path) -> Tree {
    let found = WalkDir::new(root).min_depth(1).into_iter().flatten();
    found.filter_map(|found| Some((found.path().strip_prefix(root).ok()?.into(), found.into_path()))).collect()
}

/// It follows no link, so nothing outside `root` is changed.
pub fn write(root: &Path, wanted: &Tree) -> Result<()> {
    if root.is_symlink() {
        fs::remove_file(root)?;
    }
    let folders: BTreeSet<&Path> = wanted.keys().flat_map(|name| name.ancestors().skip(1)).collect();
    for (name, path) in &read(root) {
        let is_needed_folder = || folders.contains(name.as_path()) && path.is_dir() && !path.is_symlink();
        if !wanted.get(name).map_or_else(is_needed_folder, |original| is_copy(original, path)) {
            claim::remove_all(path).with_context(|| format!("could not remove {}", path.display()))?;
        }
    }
    for (name, original) in wanted {
        let path = root.join(name);
        let is_behind_a_link = name.ancestors().any(|part| root.join(part).is_symlink());
        if !is_behind_a_link && !path.exists() {
            copy(original, &path).with_context(|| format!("could not make {}", path.display()))?;
        }
    }
    Ok(())
}

pub fn is_copy(original: &Path, path: &Path) -> bool {
    let stamp = |path: &Path| {
        let found = path.symlink_metadata().ok()?;
        let version = found.is_file().then(|| (found.mode(), found.len(), found.modified().ok()));
        Some((found.file_type(), version, fs::read_link(path).ok()))
    };
    stamp(original) == stamp(path)
}

fn copy(original: &Path, path: &Path) -> io::Result<()> {
    // Such as the lock file of a program that the user has running.
    let Ok(found) = original.symlink_metadata() else { return Ok(()) };
    fs::create_dir_all(path.with_file_name(""))?;
    match found.file_type() {
        kind if kind.is_dir() => fs::create_dir(path),
        kind if kind.is_symlink() => symlink(fs::read_link(original)?, path),
        kind if kind.is_file() => {
            fs::copy(original, path).and_then(|_| File::open(path)?.set_modified(found.modified()?))
        }
        // A socket or a pipe cannot be copied.
        _ => fs::hard_link(original, path),
    }
}
