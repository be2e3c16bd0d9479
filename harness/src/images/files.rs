//! Just enough of an image's file system to find the program that it starts.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};

use tar::EntryType;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;
/// As much as Linux reads of a `#!` line.
const HEAD: u64 = 256;

#[derive(Debug, Clone, PartialEq)]
pub enum File {
    Folder,
    Symlink(Box<str>),
    /// With the header's `e_machine`.
    Elf(u16),
    /// With what follows `#!`.
    Script(Box<str>),
    /// Executable, in some other format.
    Program,
    Data,
}

/// What one layer adds and removes. Paths have no slash at either end.
#[derive(Debug, Default)]
pub struct Layer {
    files: HashMap<Box<str>, File>,
    removed: HashSet<Box<str>>,
    /// Folders whose content in lower layers is hidden.
    opaque: HashSet<Box<str>>,
}

impl Layer {
    pub fn read(tar: impl Read) -> io::Result<Self> {
        let mut layer = Self::default();
        for entry in tar::Archive::new(tar).entries()? {
            let entry = entry?;
            let path = clean(&String::from_utf8_lossy(&entry.path_bytes()));
            let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
            // A tar file need not list the folders of its files.
            for (slash, _) in path.rmatch_indices('/') {
                if layer.files.contains_key(&path[..slash]) {
                    break;
                }
                layer.files.insert(path[..slash].into(), File::Folder);
            }
            if name == ".wh..wh..opq" {
                layer.opaque.insert(folder.into());
            } else if let Some(name) = name.strip_prefix(".wh.") {
                layer.removed.insert(clean(&format!("{folder}/{name}")).into());
            } else {
                let file = layer.describe(entry)?;
                layer.files.insert(path.into(), file);
            }
        }
        Ok(layer)
    }

    fn describe(&self, entry: tar::Entry<impl Read>) -> io::Result<File> {
        let target = || String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        Ok(match entry.header().entry_type() {
            EntryType::Directory => File::Folder,
            EntryType::Symlink => File::Symlink(target().into()),
            EntryType::Link => self.files.get(clean(&target()).as_str()).cloned().unwrap_or(File::Program),
            EntryType::Regular if entry.header().mode()? & 0o111 != 0 => {
                let mut head = Vec::new();
                entry.take(HEAD).read_to_end(&mut head)?;
                program(&head)
            }
            _ => File::Data,
        })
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

fn program(head: &[u8]) -> File {
    match head {
        [0x7f, b'E', b'L', b'F', _, order, rest @ ..] if rest.len() >= 14 => {
            let machine = [rest[12], rest[13]];
            File::Elf(if *order == 2 { u16::from_be_bytes(machine) } else { u16::from_le_bytes(machine) })
        }
        [b'#', b'!', rest @ ..] => {
            File::Script(String::from_utf8_lossy(rest).lines().next().unwrap_or_default().into())
        }
        _ => File::Program,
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

/// What a container with these layers, lowest first, finds at `path` when it follows links.
pub fn find<'a>(layers: &[&'a Layer], path: &str) -> Option<&'a File> {
    let mut ahead: Vec<&str> = path.rsplit('/').collect();
    let mut walked = Vec::new();
    let mut links = 0;
    while let Some(part) = ahead.pop() {
        match part {
            "" | "." => {}
            ".." => drop(walked.pop()),
            _ => {
                walked.push(part);
                if let File::Symlink(target) = topmost(layers, &walked.join("/"))? {
                    links += 1;
                    if links > MAX_LINKS {
                        return None;
                    }
                    walked.truncate(if target.starts_with('/') { 0 } else { walked.len() - 1 });
                    ahead.extend(target.rsplit('/'));
                }
            }
        }
    }
    topmost(layers, &walked.join("/"))
}

fn topmost<'a>(layers: &[&'a Layer], path: &str) -> Option<&'a File> {
    layers.iter().rev().find(|layer| layer.files.contains_key(path) || layer.hides(path))?.files.get(path)
}
