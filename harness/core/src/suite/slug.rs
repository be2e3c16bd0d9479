//! Names as folders.

use sha2::{Digest, Sha256};

const READABLE_BYTES: usize = 64;

/// One path component for any name. A plain lower-case name stays as it is. Any other keeps what is readable of it
/// and gains `~` and a hash, so that no two names share a folder, even where letter case is ignored.
pub fn slug(name: &str) -> String {
    let lower = name.to_ascii_lowercase();
    let words: Vec<_> =
        lower.split(|c: char| !(c.is_ascii_alphanumeric() || "._-".contains(c))).filter(|w| !w.is_empty()).collect();
    let mut readable = words.join("-");
    readable.truncate(READABLE_BYTES);
    let readable = readable.trim_matches(['.', '-']);
    if readable == name && !name.is_empty() {
        return name.to_owned();
    }
    let hash = hex::encode(&Sha256::digest(name)[..8]);
    format!("{}~{hash}", if readable.is_empty() { "_" } else { readable })
}
