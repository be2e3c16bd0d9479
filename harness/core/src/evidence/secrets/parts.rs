//! Which names look secret, and the secrets inside a longer value: a registry's login, a URL, a config file.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use heck::ToSnakeCase;
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;

/// Anywhere in a name, as in `PGPASSWORD`.
const STEMS: [&str; 7] = ["token", "secret", "password", "passwd", "passphrase", "credential", "apikey"];
/// As a whole word of a name.
const WORDS: [&str; 8] = ["key", "pass", "pwd", "pat", "auth", "creds", "cookie", "dsn"];
/// A name that ends so tells where a secret is, or what it is like.
const POINTERS: [&str; 9] = ["file", "path", "dir", "name", "namespace", "sock", "source", "type", "method"];

pub fn looks_secret(name: &str) -> bool {
    let snake = name.to_snake_case();
    let is_secret = |word: &str| WORDS.contains(&word) || STEMS.iter().any(|stem| word.contains(stem));
    let points = snake.rsplit('_').next().is_some_and(|last| POINTERS.contains(&last));
    name != "PWD" && !points && snake.split('_').any(is_secret)
}

pub fn url_passwords(text: &str) -> impl Iterator<Item = String> {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"://[^/:@\s]*:([^/@\s]+)@").expect("it is valid"));
    LOGIN.captures_iter(text).map(|found| percent_decode_str(&found[1]).decode_utf8_lossy().into_owned())
}

pub fn of(text: &str) -> Vec<String> {
    let mut parts: Vec<String> = url_passwords(text).collect();
    match serde_json::from_str(text) {
        Ok(json @ Value::Object(_)) => of_json(&json, &mut parts),
        _ => parts.extend(text.lines().filter_map(setting)),
    }
    parts
}

fn of_json(json: &Value, parts: &mut Vec<String>) {
    for item in json.as_array().into_iter().flatten() {
        of_json(item, parts);
    }
    for (name, value) in json.as_object().into_iter().flatten() {
        match value.as_str() {
            Some(text) if looks_secret(name) || name == "username" => parts.push(text.into()),
            Some(_) => {}
            None => of_json(value, parts),
        }
    }
    // A `.dockerconfigjson` may have its login only here, as `user:password` in base64.
    let login = json["auth"].as_str().and_then(|auth| String::from_utf8(BASE64_STANDARD.decode(auth).ok()?).ok());
    if let Some((user, password)) = login.as_deref().and_then(|login| login.split_once(':')) {
        parts.extend([user.into(), password.into()]);
    }
}

/// The value in `password: x` or `API_TOKEN="x"`.
fn setting(line: &str) -> Option<String> {
    let (name, value) = line.split_once([':', '='])?;
    let value = value.trim().trim_matches(['"', '\'']);
    (looks_secret(name.trim()) && !value.contains(' ')).then(|| value.into())
}
