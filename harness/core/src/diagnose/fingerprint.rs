//! A short name for a failure that is the same in any run.

use std::sync::LazyLock;

use sha2::{Digest, Sha256};

use super::Class;
use crate::facts::{Wording, any_of, plain};

/// Hashes the class and the stable words of `key`. `chosen` holds the release, namespace and node names.
pub fn fingerprint(class: Class, key: &str, chosen: &[&str]) -> String {
    let digest = Sha256::digest(format!("{class} {}", stable_words(key, chosen).join(" ")));
    hex::encode(&digest[..6])
}

fn stable_words(key: &str, chosen: &[&str]) -> Vec<String> {
    static VARYING: LazyLock<Wording> = LazyLock::new(|| {
        any_of(&[
            r"\b(release|namespace|node|cluster)[ :=]+\S+",
            r"\S*(control-plane|worker)\d*\b",
            r"system:serviceaccount:[^: ]+",
            r"/tmp\S*|_[\w-]+\([\da-f-]+\)|\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b",
            r"\.[\w-]+\.svc\b",
            r"\b[a-z]{3} +\d\d? \d\d:\d\d",
        ])
    });
    let mut text = String::from_utf8_lossy(&VARYING.replace_all(plain(key).as_bytes(), b" ")).to_lowercase();
    let mut chosen: Vec<String> =
        chosen.iter().filter(|name| !name.is_empty()).map(|name| regex::escape(name)).collect();
    chosen.sort_by_key(|name| std::cmp::Reverse(name.len()));
    if let Ok(names) = regex::Regex::new(&format!(r"\b(?:{})\b", chosen.join("|")))
        && !chosen.is_empty()
    {
        text = names.replace_all(&text, "").into_owned();
    }
    // Of `namespace/release-db-7d9f8-x2x4z` only `db` is sure to be the software's own choice.
    let tokens = text.split(|c: char| !(c.is_ascii_alphanumeric() || "-/".contains(c)));
    tokens
        .filter_map(|token| token.rsplit('/').next()?.rsplit('-').find(|part| is_word(part)))
        .map(Into::into)
        .collect()
}

/// Kubernetes makes up names from digits and consonants, five or more at a time.
fn is_word(part: &str) -> bool {
    let generated = part.len() >= 5 && !part.contains(['a', 'e', 'i', 'o', 'u', 'y']);
    !part.is_empty() && !generated && !part.contains(|c: char| c.is_ascii_digit())
}
