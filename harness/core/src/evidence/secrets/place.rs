//! Where in a text a value is taken for the secret. A short one may also be an ordinary word, or part of one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names;

/// From this length, a value is no word by chance.
const LONG: usize = 8;
/// From this length, it is no part of another word by chance.
pub const DISTINCT: usize = 6;

/// Default passwords and the settings beside them, which Kubernetes, Helm and logs also say for their own reasons.
const COMMON_WORDS: &str = "admin alpine api app auth backend basic cache changeme client cluster config create data \
    debug default delete demo deploy dev disable elastic enable enabled error example failed foo grafana guest helm http \
    https image info install json key kind kube local login main manager mariadb master minio mongo mongodb mysql name \
    nginx node pass passwd password pod pods postgres prefer prod public rabbit ready redis release require root running \
    secret secrets server service staging status system tcp test testing tls token update upgrade user value vault web \
    worker yaml";
const NO_SECRETS: [&str; 8] = ["true", "false", "yes", "off", "none", "null", "nil", "unset"];

/// What is known of a value besides its text.
#[derive(Clone, Copy, PartialEq)]
pub enum SecretSource {
    /// The suite lists its variable under `secrets`.
    Listed,
    /// Its name calls it a password, a token or the like.
    Password,
    /// It is in a URL, which may be a mere example.
    Url,
    /// It is in a Secret, under a key that says nothing.
    Unnamed,
    /// It is kept with secrets, as a user's name is.
    Companion,
}

/// From the narrowest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum SecretPlace {
    /// After `password=` or the like.
    AsCredential,
    AsWord,
    Anywhere,
}

impl SecretSource {
    /// For a variable or a setting whose name looks secret.
    pub fn of_setting(name: &str) -> Self {
        if names::ends_in_secret(name) { Self::Password } else { Self::Companion }
    }

    pub fn of_secrets_key(key: &str) -> Self {
        match (names::looks_public(key), names::looks_secret(key)) {
            (true, _) => Self::Companion,
            (_, true) => Self::Password,
            _ => Self::Unnamed,
        }
    }
}

impl SecretPlace {
    /// `None` for a value that is not masked in text.
    pub fn of(value: &[u8], source: SecretSource) -> Option<Self> {
        let word = value.trim_ascii().to_ascii_lowercase();
        let is_common = COMMON_WORDS.split(' ').any(|common| common.as_bytes() == word);
        let is_number = word.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.');
        match (source, word.len()) {
            (_, 0) => None,
            (SecretSource::Listed, 4..) => Some(Self::Anywhere),
            (SecretSource::Listed, _) => Some(Self::AsWord),
            (SecretSource::Url, _) if is_common => Some(Self::AsCredential),
            (_, LONG..) => Some(Self::Anywhere),
            (SecretSource::Companion, _) | (_, ..=2) => None,
            _ if NO_SECRETS.iter().any(|plain| plain.as_bytes() == word) => None,
            (SecretSource::Unnamed, DISTINCT..) if !is_common && !is_number => Some(Self::AsWord),
            (_, DISTINCT..) if !is_common && !is_number => Some(Self::Anywhere),
            (SecretSource::Password | SecretSource::Url, 4..) if !is_common => Some(Self::AsWord),
            _ => Some(Self::AsCredential),
        }
    }

    pub fn admits(self, text: &[u8], span: &Range<usize>) -> bool {
        // No regular expression sees more than this, however long the line.
        const LOOK_BACK: usize = 80;
        /// The name of a setting or a flag, or else what comes before the password of a login.
        static INTRODUCTION: LazyLock<Regex> = LazyLock::new(|| {
            let forms =
                r#"(?-u)(?:([\w.-]+)["']? ?[=:] *|(--[\w-]+) +| -p ?|(?: -u | --user |://)["']?[\w.-]*:)["']?$"#;
            Regex::new(forms).expect("the pattern is valid")
        });
        if self == Self::Anywhere {
            return true;
        }
        let before = &text[span.start.saturating_sub(LOOK_BACK)..span.start];
        let is_introduced = || {
            INTRODUCTION.captures(before).is_some_and(|found| {
                let name = found.get(1).or(found.get(2));
                name.is_none_or(|name| names::ends_in_secret(&String::from_utf8_lossy(name.as_bytes())))
            })
        };
        let is_edge = |byte: Option<&u8>| !byte.is_some_and(u8::is_ascii_alphanumeric);
        is_edge(text.get(span.end)) && ((self == Self::AsWord && is_edge(before.last())) || is_introduced())
    }
}
