//! A stand-in for the user's home, in which tools find their settings and can write without touching them.
//!
//! Hidden folders, where installers write, become folders of links. Any other folder is one link: it may be a
//! project, and git, kustomize and `docker build` do not take links for files.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::tree::{Entry, Tree};

/// As deep as `.local/share/helm`.
const DEPTH: usize = 3;
/// Once there are this many entries, the folders that are left become one link each. Shallow ones go first.
const ENTRIES: usize = 3000;
/// Below the top, a folder with more than this is a cache.
const ENTRIES_IN_FOLDER: usize = 200;
const LARGEST_COPY: u64 = 64 << 10;
/// Tools write here as they do in hidden folders. macOS asks the user before other parts of `Library` are read.
const AS_IF_HIDDEN: [&str; 4] = ["bin", "Library", "Library/Caches", "Library/Preferences"];

pub fn stand_in(home: &Path) -> Tree {
    let mut ahead: VecDeque<_> = names_in(home, Path::new("")).filter(|name| name != Path::new(".kube")).collect();
    let mut tree = Tree::new();
    while let Some(name) = ahead.pop_front() {
        let path = home.join(&name);
        let room = ENTRIES.saturating_sub(tree.len() + ahead.len());
        let entry = if let Some((mode, inside)) = opened(home, &name, room) {
            ahead.extend(inside);
            Entry::Folder(mode)
        } else if is_setting(&name, &path) {
            Entry::CopyOf(path)
        } else {
            Entry::LinkTo(path)
        };
        tree.insert(name, entry);
    }
    tree
}

/// The mode and the entries of a folder that is to be a folder of links.
fn opened(home: &Path, name: &Path, room: usize) -> Option<(u32, Vec<PathBuf>)> {
    let (path, depth, top) = (home.join(name), name.iter().count(), name.iter().next()?.to_string_lossy());
    if depth > DEPTH || !(top.starts_with('.') || AS_IF_HIDDEN.iter().any(|known| name == *known)) {
        return None;
    }
    let mode = path.metadata().ok().filter(fs::Metadata::is_dir)?.mode();
    // A pull there would change the user's repository, and not their files.
    let is_checkout = name.ends_with(".git") || (name != ".config" && path.join(".git").exists());
    let most = if depth == 1 { room } else { room.min(ENTRIES_IN_FOLDER) };
    let inside: Vec<_> = names_in(home, name).take(most + 1).collect();
    (!is_checkout && inside.len() <= most).then_some((mode, inside))
}

/// Whether it is a file like `.bashrc`, to which installers add. A private file is not: a credential must not be
/// copied, and one that a tool renews must reach the user.
fn is_setting(name: &Path, path: &Path) -> bool {
    let is_dotfile = name.iter().count() == 1 && name.to_string_lossy().starts_with('.');
    let is_plain = |file: fs::Metadata| {
        let (is_private, is_program) = (file.mode() & 0o044 == 0, file.mode() & 0o111 != 0);
        file.is_file() && file.len() <= LARGEST_COPY && !is_private && !is_program
    };
    (is_dotfile || name.starts_with(".config")) && path.metadata().is_ok_and(is_plain) && File::open(path).is_ok()
}

fn names_in(home: &Path, folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(home.join(folder)).into_iter().flatten().flatten().map(move |entry| folder.join(entry.file_name()))
}
