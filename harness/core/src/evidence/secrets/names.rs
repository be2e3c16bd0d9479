//! What the name of a variable, a key or a setting says about its value.

use heck::ToSnakeCase;

/// Anywhere in a name, as in `PGPASSWORD`.
const STEMS: [&str; 7] = ["token", "secret", "password", "passwd", "passphrase", "credential", "apikey"];
/// As a whole word of a name.
const WORDS: [&str; 10] = ["key", "pass", "pwd", "pw", "pin", "pat", "auth", "creds", "cookie", "dsn"];
/// A name that ends so tells where a secret is, or what it is like.
const POINTERS: [&str; 9] = ["file", "path", "dir", "name", "namespace", "sock", "source", "type", "method"];
/// A Secret often holds these beside its password.
const COMPANIONS: [&str; 12] = [
    "user", "username", "login", "host", "hostname", "port", "database", "dbname", "id", "region", "bucket", "version",
];

pub fn looks_secret(name: &str) -> bool {
    name != "PWD"
        && !POINTERS.contains(&last_word(name).as_str())
        && name.to_snake_case().split('_').any(is_secret_word)
}

/// `DB_PASSWORD`, but not `TOKEN_TTL`, nor the `key` of a selector.
pub(super) fn ends_in_secret(name: &str) -> bool {
    name != "PWD" && name != "key" && is_secret_word(&last_word(name))
}

pub(super) fn looks_public(name: &str) -> bool {
    let last = last_word(name);
    POINTERS.contains(&last.as_str()) || COMPANIONS.contains(&last.as_str())
}

fn is_secret_word(word: &str) -> bool {
    WORDS.contains(&word) || STEMS.iter().any(|stem| word.contains(stem))
}

fn last_word(name: &str) -> String {
    name.to_snake_case().rsplit('_').next().unwrap_or_default().into()
}
