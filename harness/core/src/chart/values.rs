//! The values that a chart is given.

use std::ops::Range;
use std::path::PathBuf;

use heck::ToShoutySnakeCase;
use serde_json::Value;

use crate::evidence::{looks_secret, url_password_spans};

/// In Helm's order: a later file wins over an earlier one, and a setting over all files.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Values {
    /// The file in a suite's matrix variable `values` comes first.
    pub starts_with_variant: bool,
    /// Absolute paths.
    pub files: Vec<PathBuf>,
    pub settings: Vec<Setting>,
}

/// One value on Helm's command line.
#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    pub flag: SetFlag,
    /// Both as Helm takes them, with its escapes: `auth.password`, `a\,b`.
    pub key: String,
    pub text: String,
    /// The part of `text` that is the user's secret.
    secret: Option<Range<usize>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum SetFlag {
    #[strum(serialize = "--set")]
    Set,
    #[strum(serialize = "--set-string")]
    SetString,
    #[strum(serialize = "--set-json")]
    SetJson,
}

/// A password that steps get through a variable, so that no suite holds it.
#[derive(Debug, Clone, PartialEq)]
pub struct Secret {
    pub variable: String,
    pub value: String,
}

impl Setting {
    /// A value that is no secret, spelt already.
    pub fn new(flag: SetFlag, key: &str, text: &str) -> Self {
        Self { flag, key: key.into(), text: text.into(), secret: None }
    }

    /// With the flag under which Helm keeps the value's type.
    pub fn of_value(key: &str, value: &Value) -> Self {
        let is_plain =
            |text: &str| text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_./".contains(letter));
        let is_word = |text: &str| {
            text.parse::<i64>().is_err() && !["true", "false", "null"].contains(&text.to_lowercase().as_str())
        };
        match value {
            Value::String(text) if is_plain(text) && is_word(text) => Self::new(SetFlag::Set, key, text),
            Value::String(text) if is_plain(text) => Self::new(SetFlag::SetString, key, text),
            _ if value.is_boolean() || value.is_i64() => Self::new(SetFlag::Set, key, &value.to_string()),
            _ => Self::new(SetFlag::SetJson, key, &value.to_string()),
        }
    }

    /// The settings in one of the user's `--set`, which may hold several with commas between them.
    pub fn parse(argument: &str) -> Result<Vec<Self>, String> {
        if argument.contains(char::is_control) {
            return Err("put a value of several lines in a file".into());
        }
        let setting = |pair: &str| {
            let (key, text) = pair.split_once('=').ok_or(r"write KEY=VALUE, and a comma in a value as \,")?;
            Ok(Self { secret: secret_part(key, text), ..Self::new(SetFlag::Set, key, text) })
        };
        pairs(argument).into_iter().map(setting).collect()
    }

    /// The text before the secret, the secret, and the text after it.
    pub fn around_secret(&self) -> Option<(&str, Secret, &str)> {
        let Range { start, end } = self.secret.clone()?;
        let name = self.key.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_").to_shouty_snake_case();
        let secret = Secret { variable: format!("SET_{name}"), value: self.text[start..end].into() };
        Some((&self.text[..start], secret, &self.text[end..]))
    }

    /// `KEY=VALUE`, secret and all.
    pub fn assignment(&self) -> String {
        format!("{}={}", self.key, self.text)
    }

    /// Whether the two give different values to one key, or to a section and a key in it.
    pub fn contradicts(&self, other: &Self) -> bool {
        let holds = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        self != other && (holds(&self.key, &other.key) || holds(&other.key, &self.key))
    }
}

impl Values {
    pub fn secrets(&self) -> impl Iterator<Item = Secret> {
        self.settings.iter().filter_map(|setting| Some(setting.around_secret()?.1))
    }

    /// For a message that may quote a command line.
    pub fn without_secrets(&self, message: &str) -> String {
        self.secrets().fold(message.to_owned(), |text, secret| text.replace(&secret.value, "[masked]"))
    }
}

/// A comma ends a pair, unless it is escaped or in a list such as `{a,b}`.
fn pairs(argument: &str) -> Vec<&str> {
    let (mut pairs, mut start, mut is_escaped, mut is_in_list) = (Vec::new(), 0, false, false);
    for (at, letter) in argument.char_indices() {
        match letter {
            _ if is_escaped => {}
            '{' if argument[..at].ends_with('=') => is_in_list = true,
            '}' => is_in_list = false,
            ',' if !is_in_list => pairs.push(&argument[std::mem::replace(&mut start, at + 1)..at]),
            _ => {}
        }
        is_escaped = letter == '\\' && !is_escaped;
    }
    pairs.extend(Some(&argument[start..]).filter(|last| !last.is_empty() || start == 0));
    pairs
}

fn secret_part(key: &str, text: &str) -> Option<Range<usize>> {
    if let Some(in_url) =
        url_password_spans(text).into_iter().reduce(|first, next| first.start..first.end.max(next.end))
    {
        return Some(in_url);
    }
    let mut names = key.strip_suffix(".value").unwrap_or(key).rsplit('.');
    let (name, section) = (names.next()?, names.next().unwrap_or_default());
    // These name a Secret, a key in one, or a label.
    let is_pointer =
        name.starts_with("existing") || (name == "key" && (section.ends_with(']') || section.ends_with("Ref")));
    let is_secret = (looks_secret(name) || ["secrets", "credentials"].contains(&section)) && !is_pointer;
    let is_text = !["", "true", "false", "null"].contains(&text) && !text.starts_with('{');
    (is_secret && is_text).then_some(0..text.len())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_keeps_its_type() {
        for (value, expected) in [
            (json!(8080), "--set k=8080"),
            (json!("8080"), "--set-string k=8080"),
            (json!("true"), "--set-string k=true"),
            (json!("1Gi"), "--set k=1Gi"),
            (json!("a,b"), r#"--set-json k="a,b""#),
            (json!(0.5), "--set-json k=0.5"),
        ] {
            let setting = Setting::of_value("k", &value);
            assert_eq!(format!("{} {}", setting.flag, setting.assignment()), expected);
        }
    }

    #[test]
    fn a_urls_secret_is_found_wherever_it_stands() {
        for (url, secret) in [("jdbc:mysql://db/a?password=s3cr3t", "s3cr3t"), ("redis://:a/b@cache", "a/b")] {
            assert_eq!(secret_part("url", url).map(|part| &url[part]), Some(secret));
        }
    }

    #[test]
    fn an_argument_is_split_where_helm_splits_it() {
        let settings = Setting::parse(r"a=1,b={x,y},c=p\,q,d=a: b").unwrap();
        assert_eq!(
            settings.iter().map(Setting::assignment).collect::<Vec<_>>(),
            ["a=1", "b={x,y}", r"c=p\,q", "d=a: b"]
        );
        assert!(Setting::parse("a=1,2").is_err() && Setting::parse("").is_err());
    }

    #[test]
    fn a_secret_is_told_by_its_key_or_by_its_place_in_a_url() {
        for (argument, expected) in [
            ("auth.rootPassword=hunter2", Some("SET_AUTH_ROOT_PASSWORD hunter2")),
            ("db.url=postgres://app:hunter2@db/shop", Some("SET_DB_URL hunter2")),
            ("root.password.value=x", Some("SET_ROOT_PASSWORD_VALUE x")),
            ("repo=https://x7Kp2mQz9w@git.example.test/a", Some("SET_REPO x7Kp2mQz9w")),
            ("repo=https://deployer2@git.example.test/a", None),
            ("auth.mode=ldap", None),
            ("auth.existingSecret=login", None),
            ("tolerations[0].key=gpu", None),
            ("usePassword=true", None),
        ] {
            let values = Values { settings: Setting::parse(argument).unwrap(), ..Values::default() };
            let found = values.secrets().next().map(|secret| format!("{} {}", secret.variable, secret.value));
            assert_eq!(found.as_deref(), expected, "{argument}");
        }
    }
}
