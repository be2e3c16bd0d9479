//! Just enough of an image's file system to find the program that it starts.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum File {
    Folder,
    Symlink(Box<str>),
    Elf(Box<Elf>),
    /// Executable, with what follows `#!`.
    Script(Box<str>),
    /// Executable, in some other format.
    Program,
    Data,
}

/// A program or a library.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Elf {
    /// In Go's word.
    pub arch: String,
    pub is_executable: bool,
    /// The program that loads it. A static one has none.
    pub interpreter: Option<String>,
    /// The least alignment of its segments, and so the largest page size with which it can be loaded.
    pub alignment: Option<u64>,
}

/// What one layer adds and removes. Paths have no slash at either end.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Layer {
    files: HashMap<Box<str>, File>,
    removed: HashSet<Box<str>>,
    /// Folders whose content in lower layers is hidden.
    opaque: HashSet<Box<str>>,
    /// It was read to its end. Until then, it may hold or hide any path that it has not shown.
    pub is_whole: bool,
}

impl Layer {
    /// Takes an entry of the tar file, which may be a whiteout. Gives the bytes of the names that this adds.
    pub fn add(&mut self, path: &str, file: File) -> usize {
        let path = clean(path);
        let mut added = path.len();
        // A tar file need not list the folders of its files.
        for (slash, _) in path.rmatch_indices('/') {
            if self.files.contains_key(&path[..slash]) {
                break;
            }
            self.files.insert(path[..slash].into(), File::Folder);
            added += slash;
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
        if name == ".wh..wh..opq" {
            self.opaque.insert(folder.into());
        } else if let Some(name) = name.strip_prefix(".wh.") {
            self.removed.insert(clean(&format!("{folder}/{name}")).into());
        } else {
            self.files.insert(path.into(), file);
        }
        added
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.files.get(clean(path).as_str())
    }

    pub fn entries(&self) -> usize {
        self.files.len() + self.removed.len() + self.opaque.len()
    }

    fn hides(&self, path: &str) -> bool {
        let covers = |folder: &str| {
            self.opaque.contains(folder)
                || self.removed.contains(folder)
                || self.files.get(folder).is_some_and(|file| *file != File::Folder)
        };
        self.removed.contains(path) || covers("") || path.match_indices('/').any(|(slash, _)| covers(&path[..slash]))
    }
}

/// A path inside a tar file, without `.`, `..` or outer slashes.
pub fn clean(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The answer lies in more of this layer, counted from the lowest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unread(pub usize);

pub(super) enum Lookup<'a> {
    Found(&'a File),
    Absent,
    /// The path leads into a volume, at this path.
    Mounted(String),
}

/// An image's layers, lowest first.
#[derive(Debug, Clone, Default)]
pub struct ImageFiles<L = Arc<Layer>>(pub Vec<L>);

impl<L: std::ops::Deref<Target = Layer>> ImageFiles<L> {
    pub fn borrowed(&self) -> ImageFiles<&Layer> {
        ImageFiles(self.0.iter().map(|layer| &**layer).collect())
    }
}

impl<'a> ImageFiles<&'a Layer> {
    /// What a container with volumes at `mounts` finds at `path`, when it follows links.
    pub(super) fn find(&self, path: &str, mounts: &[String]) -> Result<Lookup<'a>, Unread> {
        let mounted = |path: &str| mounts.iter().any(|mount| std::path::Path::new(path).starts_with(mount));
        let mut ahead: Vec<&str> = path.rsplit('/').collect();
        let (mut walked, mut links, mut found) = (Vec::new(), 0, &File::Folder);
        while let Some(part) = ahead.pop() {
            match part {
                "" | "." => continue,
                ".." => drop(walked.pop()),
                _ => walked.push(part),
            }
            // The folders above a volume need not be in the image.
            let whole = clean(&walked.iter().chain(ahead.iter().rev()).copied().collect::<Vec<_>>().join("/"));
            if mounted(&whole) {
                return Ok(Lookup::Mounted(whole));
            }
            found = match self.topmost(&walked.join("/"))? {
                _ if walked.is_empty() => &File::Folder,
                None => return Ok(Lookup::Absent),
                Some(file) => file,
            };
            if let File::Symlink(target) = found {
                links += 1;
                if links > MAX_LINKS {
                    return Ok(Lookup::Absent);
                }
                walked.truncate(if target.starts_with('/') { 0 } else { walked.len() - 1 });
                ahead.extend(target.rsplit('/'));
            }
        }
        Ok(Lookup::Found(found))
    }

    fn topmost(&self, path: &str) -> Result<Option<&'a File>, Unread> {
        for (place, layer) in self.0.iter().enumerate().rev() {
            match layer.files.get(path) {
                Some(file) => return Ok(Some(file)),
                None if !layer.is_whole => return Err(Unread(place)),
                None if layer.hides(path) => return Ok(None),
                None => {}
            }
        }
        Ok(None)
    }

    /// The programs and libraries that a container is known to see, by path.
    pub(super) fn binaries(&self) -> Vec<(&'a str, &'a Elf)> {
        let mut binaries = Vec::new();
        for (path, file) in self.0.iter().flat_map(|layer| &layer.files) {
            if let File::Elf(elf) = file
                && self.topmost(path).is_ok_and(|seen| seen.is_some_and(|seen| std::ptr::eq(seen, file)))
            {
                binaries.push((&**path, &**elf));
            }
        }
        binaries.sort_by_key(|(path, _)| *path);
        binaries
    }
}
