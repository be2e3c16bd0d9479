//! The passwords and tokens inside URLs.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use super::names::ends_in_secret;

/// What stands for a secret that is known only by its form.
pub(super) const MASKED: &str = "[masked]";

/// The user, and the password if there is one. People leave `/` and `@` in a password unescaped.
static LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([^/:@?\[]*)(?::([^@]+(?:@[^/@,;?']*)*))?@"));
/// What looks like a password in `host:5000/app@v1`, or is one that has been left out or masked.
static NO_PASSWORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[0-9]+[/,;?')]|\$[{(]|\$[A-Z_]+$|\{\{|\[masked|\*+$|%s$)"));
static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z0-9_-]{32,}$|^glpat-"));
/// With no password after it, a shorter one is a token too, if it has a digit in its midst.
static LONE_TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z0-9_-]*[0-9][_-]?[A-Za-z][A-Za-z0-9_-]*$"));
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[?&;]([A-Za-z_.-]+)=([^&;#',)]+)"));
/// Go's MySQL driver has no scheme.
static DATA_SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern(r#":([^\s"<>\\:]+)@(?:tcp|unix)\("#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Each as it is meant, with its percent-encoding undone.
pub fn url_passwords(text: &str) -> impl Iterator<Item = String> {
    spans(text).into_iter().map(|span| percent_decode_str(&text[span]).decode_utf8_lossy().into_owned())
}

/// It takes no quote or backslash away, so JSON stays JSON.
pub fn without_url_passwords(text: &str) -> Cow<'_, str> {
    let (mut masked, mut done) = (String::new(), 0);
    for span in spans(text) {
        if span.start >= done {
            masked.extend([&text[done..span.start], MASKED]);
        }
        done = done.max(span.end);
    }
    if done == 0 { text.into() } else { (masked + &text[done..]).into() }
}

/// Where they are, in order of their starts.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let mut parts: Vec<&str> = text.split("://").skip(1).flat_map(secret_parts).collect();
    parts.extend(DATA_SOURCE.captures_iter(text).map(|found| found.extract::<1>().1[0]));
    parts.retain(|part| !NO_PASSWORD.is_match(part));
    let start = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    parts.sort_by_key(|part| start(part));
    parts.into_iter().map(|part| start(part)..start(part) + part.len()).collect()
}

fn secret_parts(after_scheme: &str) -> Vec<&str> {
    let mut words = after_scheme.split(|letter: char| letter.is_whitespace() || r#""<>\"#.contains(letter));
    let url = words.next().unwrap_or_default();
    let parameters = PARAMETER.captures_iter(url).map(|found| found.extract().1);
    let secret = parameters.filter(|[name, _]| ends_in_secret(name) || ["sig", "X-Amz-Signature"].contains(name));
    let mut parts: Vec<&str> = secret.map(|[_, value]| value).collect();
    // As against `docker://nginx:1.27@sha256:...`.
    if let Some(login) = LOGIN.captures(url).filter(|login| !url[login[0].len()..].starts_with("sha256:")) {
        let (user, password) = (login.get(1).map(|user| user.as_str()), login.get(2).map(|password| password.as_str()));
        let is_lone_token = |user: &str| password.is_none() && user.len() >= 8 && LONE_TOKEN.is_match(user);
        parts.extend(user.filter(|user| TOKEN.is_match(user) || is_lone_token(user)).into_iter().chain(password));
    }
    parts
}
