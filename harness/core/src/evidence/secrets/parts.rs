//! The secrets inside a longer value: a registry's login, a URL, a config file.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::names::looks_secret;
use super::place::SecretSource;
use super::urls::url_passwords;

type SecretPart = (String, SecretSource);

pub fn of(text: &str) -> Vec<SecretPart> {
    let mut parts: Vec<SecretPart> = url_passwords(text).map(|password| (password, SecretSource::Password)).collect();
    match serde_json::from_str(text) {
        Ok(json @ Value::Object(_)) => of_json(&json, &mut parts),
        _ => parts.extend(text.lines().filter_map(setting)),
    }
    parts
}

fn of_json(json: &Value, parts: &mut Vec<SecretPart>) {
    for item in json.as_array().into_iter().flatten() {
        of_json(item, parts);
    }
    for (name, value) in json.as_object().into_iter().flatten() {
        match value.as_str() {
            Some(text) if looks_secret(name) || name == "username" => {
                parts.push((text.into(), SecretSource::of_setting(name)))
            }
            Some(_) => {}
            None => of_json(value, parts),
        }
    }
    // A `.dockerconfigjson` may have its login only here, as `user:password` in base64.
    let login = json["auth"].as_str().and_then(|auth| String::from_utf8(BASE64_STANDARD.decode(auth).ok()?).ok());
    if let Some((user, password)) = login.as_deref().and_then(|login| login.split_once(':')) {
        parts.extend([(user.into(), SecretSource::Companion), (password.into(), SecretSource::Password)]);
    }
}

/// The value in `password: x` or `API_TOKEN="x"`.
fn setting(line: &str) -> Option<SecretPart> {
    let (name, value) = line.split_once([':', '='])?;
    let (name, value) = (name.trim(), value.trim().trim_matches(['"', '\'']));
    (looks_secret(name) && !value.contains(' ')).then(|| (value.into(), SecretSource::of_setting(name)))
}
